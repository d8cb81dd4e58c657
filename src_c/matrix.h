/* Small matrix products and transposes. Every width is a multiple of LANES. */
#ifndef SLDA_MATRIX_H
#define SLDA_MATRIX_H

#include "vector.h"

/* A product keeps 4 rows of this many vectors in registers: 16 of 32, or 12 of 16. */
#if LANES == 16 || defined(__aarch64__)
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 3
#endif
#define TILE (TILE_VECTORS * LANES)

/* Runs call(n) with n a constant, so that the callee's loops unroll into registers. */
#define WITH_VECTORS(n_floats, most, call)              \
    do {                                                \
        if ((n_floats) >= most * LANES) { call(most); } \
        else if ((n_floats) == 3 * LANES) { call(3); }  \
        else if ((n_floats) == 2 * LANES) { call(2); }  \
        else { call(1); }                               \
    } while (0)

/* Element (i, j) of the left factor is at[i * row_step + j * column_step]. */
typedef struct {
    const float *at;
    ptrdiff_t row_step, column_step;
} Scalars;

INLINE Scalars scalars(const float *at, ptrdiff_t row_step, ptrdiff_t column_step) {
    return (Scalars){at, row_step, column_step};
}

/* Cache lines that will be wanted soon. A product asks for one at each turn of its inner loop, so
 * that they arrive while it computes; a burst of prefetches would only wait for memory. */
typedef struct {
    const void **lines;
    ptrdiff_t n_left;
} Lookahead;

/* The next n lines, or NULL if there are not as many. */
INLINE const void **take_lines(Lookahead *lookahead, ptrdiff_t n) {
    if (!lookahead || lookahead->n_left < n) return NULL;
    lookahead->n_left -= n;
    return (lookahead->lines += n) - n;
}

/* The rows of a block whose sums stay in registers. It takes 8 independent sums to hide the latency
 * of a multiply-add. */
#define MOST_ROWS 10
#define BLOCK_ROWS(vectors) \
    (vectors == 1 ? MOST_ROWS : TILE_VECTORS == 4 ? (vectors == 2 ? 8 : 6) : 12 / vectors)

/* Runs call(first row, rows, vectors) over blocks of rows. The last two blocks share what is left,
 * so that neither has too few sums. */
#define IF_ROWS(n, vectors, call) \
    else if (n < BLOCK_ROWS(vectors) && rows == n) call(i, n, vectors);
#define IN_ROW_BLOCKS(n_rows, vectors, call)                                                    \
    for (ptrdiff_t i = 0, rows; i < (n_rows); i += rows) {                                      \
        const int most = BLOCK_ROWS(vectors);                                                   \
        rows = (n_rows) - i;                                                                    \
        if (rows > most) rows = rows < 2 * most ? (rows + 1) / 2 : most;                        \
        if (rows == most) call(i, most, vectors);                                               \
        IF_ROWS(1, vectors, call) IF_ROWS(2, vectors, call) IF_ROWS(3, vectors, call)           \
        IF_ROWS(4, vectors, call) IF_ROWS(5, vectors, call) IF_ROWS(6, vectors, call)           \
        IF_ROWS(7, vectors, call) IF_ROWS(8, vectors, call) IF_ROWS(9, vectors, call)           \
    }

/* sums += a block of sign * left * right. */
INLINE void add_block(vec sums[MOST_ROWS][4], const float sign, Scalars left, ptrdiff_t first_row,
                      const float *right, ptrdiff_t right_step, ptrdiff_t depth,
                      Lookahead *lookahead, const int rows, const int vectors) {
    const void **lines = take_lines(lookahead, depth);
    const float *column = left.at + first_row * left.row_step;
    for (ptrdiff_t j = 0; j < depth; j++, column += left.column_step, right += right_step) {
        if (lines) __builtin_prefetch(lines[j], 0, 2);
        UNROLLED for (int i = 0; i < rows; i++) {
            vec factor = splat(column[i * left.row_step]);
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[i][v] += sign * (factor * load(right + v * LANES));
        }
    }
}

INLINE void multiply_block(float *out, ptrdiff_t out_step, Scalars left, ptrdiff_t first_row,
                           const float *right, ptrdiff_t right_step, ptrdiff_t depth,
                           Lookahead *lookahead, const int rows, const int vectors) {
    vec sums[MOST_ROWS][4];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = splat(0);
    add_block(sums, 1, left, first_row, right, right_step, depth, lookahead, rows, vectors);
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            store(out + (first_row + i) * out_step + v * LANES, sums[i][v]);
}

/* out (n_rows x width) = left (n_rows x depth) * right (depth x width). `lookahead` may be NULL. */
static inline void multiply(float *out, ptrdiff_t out_step, Scalars left, const float *right,
                            ptrdiff_t right_step, ptrdiff_t n_rows, ptrdiff_t depth,
                            ptrdiff_t width, Lookahead *lookahead) {
    for (ptrdiff_t j = 0; j < width; j += TILE) {
#define BLOCK(i, rows, n) \
    multiply_block(out + j, out_step, left, i, right + j, right_step, depth, lookahead, rows, n)
#define PANEL(vectors) IN_ROW_BLOCKS(n_rows, vectors, BLOCK)
        WITH_VECTORS(width - j, TILE_VECTORS, PANEL);
#undef PANEL
#undef BLOCK
    }
}

/* The dot products of n_rows <= LANES rows, with the last repeated in the other lanes. */
INLINE vec dot_square(const float *const *rows, const vec factors[4], ptrdiff_t first,
                      const int n_rows, const int vectors) {
    vec square[LANES];
    UNROLLED for (int i = 0; i < n_rows; i++) {
        const float *row = rows[i] + first;
        square[i] = factors[0] * load(row);
        UNROLLED for (int v = 1; v < vectors; v++) square[i] += factors[v] * load(row + v * LANES);
    }
    UNROLLED for (int i = n_rows; i < LANES; i++) square[i] = square[n_rows - 1];
    return sum_each(square);
}

INLINE void dot_rows_panel(float *out, const float *const *rows, ptrdiff_t n_rows,
                           const float *x, ptrdiff_t first, const int vectors) {
    vec factors[4];
    UNROLLED for (int v = 0; v < vectors; v++) factors[v] = load(x + first + v * LANES);
    for (ptrdiff_t n = 0; n < n_rows; n += LANES) {
        vec sums = n_rows - n <= LANES / 2 ? dot_square(rows + n, factors, first, LANES / 2, vectors)
                                           : dot_square(rows + n, factors, first, LANES, vectors);
        store(out + n, first ? load(out + n) + sums : sums);
    }
}

/* out[n] = rows[n] . x. Up to the next multiple of LANES, it may read `rows`, and it fills `out`
 * with products of rows that it has read. */
static inline void dot_rows(float *out, const float *const *rows, ptrdiff_t n_rows,
                            const float *x, ptrdiff_t width) {
    for (ptrdiff_t j = 0; j < width; j += 4 * LANES) {
#define PANEL(n) dot_rows_panel(out, rows, n_rows, x, j, n)
        WITH_VECTORS(width - j, 4, PANEL);
#undef PANEL
    }
}

INLINE void add_rows_panel(float *out, const float *const *rows, ptrdiff_t n_rows,
                           const float *weights, ptrdiff_t first, const int vectors) {
    vec even[4], odd[4];
    ptrdiff_t n = 0;
    UNROLLED for (int v = 0; v < vectors; v++) even[v] = odd[v] = splat(0);
    for (; n + 2 <= n_rows; n += 2) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            even[v] += weights[n] * load(rows[n] + first + v * LANES);
            odd[v] += weights[n + 1] * load(rows[n + 1] + first + v * LANES);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        float *to = out + first + v * LANES;
        if (n < n_rows) even[v] += weights[n] * load(rows[n] + first + v * LANES);
        store(to, load(to) + (even[v] + odd[v]));
    }
}

/* out += sum over n of weights[n] * rows[n]. */
static inline void add_rows(float *out, const float *const *rows, ptrdiff_t n_rows,
                            const float *weights, ptrdiff_t width) {
    for (ptrdiff_t j = 0; j < width; j += 4 * LANES) {
#define PANEL(n) add_rows_panel(out, rows, n_rows, weights, j, n)
        WITH_VECTORS(width - j, 4, PANEL);
#undef PANEL
    }
}

/* totals[n] += the sum of the lanes of vectors[n], with n_vectors a multiple of LANES. */
static inline void add_lane_sums(double *totals, const float *vectors, ptrdiff_t n_vectors) {
    vec square[LANES];
    for (ptrdiff_t n = 0; n < n_vectors; n += LANES) {
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = load(vectors + (n + i) * LANES);
        add_to_doubles(totals + n, sum_each(square));
    }
}

/* out[j * out_step + n] = rows[n][j], with n_rows a multiple of LANES. */
static inline void transpose_rows(float *out, ptrdiff_t out_step, const float *const *rows,
                                  ptrdiff_t n_rows, ptrdiff_t width) {
    vec square[LANES];
    for (ptrdiff_t n = 0; n < n_rows; n += LANES) {
        for (ptrdiff_t j = 0; j < width; j += LANES) {
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = load(rows[n + i] + j);
            transpose_square(square);
            UNROLLED for (int i = 0; i < LANES; i++)
                store(out + (j + i) * out_step + n, square[i]);
        }
    }
}

#endif
