/* A softmax down the columns of a tile, which is n_rows x (size <= TILE), and its projections.
 * Here the left factor of a product comes transposed: element (i, j) is left[j * left_step + i]. */
#ifndef SLDA_TILE_H
#define SLDA_TILE_H

#include "matrix.h"
#include "special.h"

/* terms + row_terms - left * right, with `terms` and `right` laid out as the tile is. */
typedef struct {
    const float *terms, *row_terms, *left;
    ptrdiff_t left_step;
    const float *right;
    ptrdiff_t depth;
    Lookahead *lookahead;
} Exponents;

INLINE void exponents_block(float *tile, const Exponents *from, ptrdiff_t first_row, vec *largest,
                            const int rows, const int vectors) {
    vec sums[MOST_ROWS][4];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] = splat(from->row_terms[first_row + i]);
    add_block(sums, -1, scalars(from->left, 1, from->left_step), first_row, from->right,
              vectors * LANES, from->depth, from->lookahead, rows, vectors);
    const float *terms = from->terms + first_row * vectors * LANES;
    tile += first_row * vectors * LANES;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[i][v] += load(terms + (i * vectors + v) * LANES);
            store(tile + (i * vectors + v) * LANES, sums[i][v]);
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

INLINE void exponentiate_panel(float *tile, ptrdiff_t n_rows, const vec *largest, float floor,
                               vec *totals, const int vectors) {
    vec shifts[4], sums[4];
    UNROLLED for (int v = 0; v < vectors; v++) shifts[v] = largest[v], sums[v] = splat(0);
    for (ptrdiff_t i = 0; i < n_rows; i++, tile += vectors * LANES) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            vec x = vexp_rough(load(tile + v * LANES) - shifts[v], floor);
            store(tile + v * LANES, x);
            sums[v] += x;
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) totals[v] = sums[v];
}

/* tile = exp(max(tile - largest, floor)), and the total of each column. */
static inline void exponentiate(float *tile, ptrdiff_t n_rows, ptrdiff_t size, const vec *largest,
                                float floor, vec *totals) {
#define PANEL(vectors) exponentiate_panel(tile, n_rows, largest, floor, totals, vectors)
    WITH_VECTORS(size, TILE_VECTORS, PANEL);
#undef PANEL
}

/* out (n_rows x size) = left (n_rows x depth) * tile (depth x size). */
static inline void project(float *out, const float *left, ptrdiff_t left_step, const float *tile,
                           ptrdiff_t n_rows, ptrdiff_t depth, ptrdiff_t size,
                           Lookahead *lookahead) {
#define BLOCK(i, rows, n)                                                                  \
    multiply_block(out, n * LANES, scalars(left, 1, left_step), i, tile, n * LANES, depth, \
                   lookahead, rows, n)
#define PANEL(vectors) IN_ROW_BLOCKS(n_rows, vectors, BLOCK)
    WITH_VECTORS(size, TILE_VECTORS, PANEL);
#undef PANEL
#undef BLOCK
}

#endif
