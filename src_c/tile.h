/* The two steps of a softmax down the columns of a tile, which is n_rows x (size <= TILE). */
#ifndef SLDA_TILE_H
#define SLDA_TILE_H

#include "matrix.h"
#include "special.h"

/* The exponents terms + row_terms - left * right, with `terms` laid out as the tile is. */
typedef struct {
    const float *terms, *row_terms;
    Scalars left;
    const float *right;
    ptrdiff_t right_step, depth;
} Exponents;

INLINE void exponents_block(float *tile, const Exponents *from, ptrdiff_t first_row, vec *largest,
                            const int rows, const int vectors) {
    vec sums[8][4];
    sum_products(sums, from->left, first_row, from->right, from->right_step, from->depth, rows,
                 vectors);
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            ptrdiff_t at = ((first_row + i) * vectors + v) * LANES;
            sums[i][v] = (load(from->terms + at) + from->row_terms[first_row + i]) - sums[i][v];
            store(tile + at, sums[i][v]);
            if (i) sums[0][v] = vmax(sums[0][v], sums[i][v]);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) largest[v] = vmax(largest[v], sums[0][v]);
}

/* Fills the tile with the exponents, and finds the largest of each column. */
static inline void set_exponents(float *tile, Exponents from, ptrdiff_t n_rows, ptrdiff_t size,
                                 vec *largest) {
    for (int v = 0; v < TILE_VECTORS; v++) largest[v] = splat(-1e30f);
#define BLOCK(i, rows, vectors) exponents_block(tile, &from, i, largest, rows, vectors)
#define PANEL(vectors) IN_ROW_BLOCKS(n_rows, vectors, BLOCK)
    WITH_VECTORS(size, TILE_VECTORS, PANEL);
#undef PANEL
#undef BLOCK
}

INLINE void exponentiate_block(float *block, const vec *largest, float floor, vec *totals,
                               const int rows, const int vectors) {
    vec x[MOST_AT_ONCE];
    UNROLLED for (int i = 0; i < rows * vectors; i++)
        x[i] = load(block + i * LANES) - largest[i % vectors];
    vexp_each(x, rows * vectors, floor);
    UNROLLED for (int i = 0; i < rows * vectors; i++) {
        store(block + i * LANES, x[i]);
        totals[i % vectors] += x[i];
    }
}

INLINE void exponentiate_panel(float *tile, ptrdiff_t n_rows, const vec *largest, float floor,
                               vec *totals, const int vectors) {
    const int rows = MOST_AT_ONCE / vectors;
    vec sums[4] = {0};
    ptrdiff_t i = 0;
    for (; i + rows <= n_rows; i += rows)
        exponentiate_block(tile + i * vectors * LANES, largest, floor, sums, rows, vectors);
    for (; i < n_rows; i++)
        exponentiate_block(tile + i * vectors * LANES, largest, floor, sums, 1, vectors);
    UNROLLED for (int v = 0; v < vectors; v++) totals[v] = sums[v];
}

/* tile = exp(max(tile - largest, floor)), and the total of each column. */
static inline void exponentiate(float *tile, ptrdiff_t n_rows, ptrdiff_t size, const vec *largest,
                                float floor, vec *totals) {
#define PANEL(vectors) exponentiate_panel(tile, n_rows, largest, floor, totals, vectors)
    WITH_VECTORS(size, TILE_VECTORS, PANEL);
#undef PANEL
}

#endif
