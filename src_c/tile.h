/* The exponents of a softmax down the columns of a tile, which is n_rows x (size <= TILE). */
#ifndef SLDA_TILE_H
#define SLDA_TILE_H

#include "matrix.h"

/* terms + row_terms - left * right, with `terms` laid out as the tile is. */
typedef struct {
    const float *terms, *row_terms;
    Scalars left;
    const float *right;
    ptrdiff_t right_step, depth;
    Lookahead *lookahead;
} Exponents;

INLINE void exponents_block(float *tile, const Exponents *from, ptrdiff_t first_row, vec *largest,
                            const int rows, const int vectors) {
    vec sums[8][4];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] = splat(from->row_terms[first_row + i]);
    add_block(sums, -1, from->left, first_row, from->right, from->right_step, from->depth,
              from->lookahead, rows, vectors);
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            ptrdiff_t at = ((first_row + i) * vectors + v) * LANES;
            sums[i][v] += load(from->terms + at);
            store(tile + at, sums[i][v]);
            if (i) sums[0][v] = vmax(sums[0][v], sums[i][v]);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) largest[v] = vmax(largest[v], sums[0][v]);
}

/* Fills the tile, and finds the largest of each column, while the product is in registers. */
static inline void set_exponents(float *tile, Exponents from, ptrdiff_t n_rows, ptrdiff_t size,
                                 vec *largest) {
    for (int v = 0; v < TILE_VECTORS; v++) largest[v] = splat(-1e30f);
#define BLOCK(i, rows, vectors) exponents_block(tile, &from, i, largest, rows, vectors)
#define PANEL(vectors) IN_ROW_BLOCKS(n_rows, vectors, BLOCK)
    WITH_VECTORS(size, TILE_VECTORS, PANEL);
#undef PANEL
#undef BLOCK
}

#endif
