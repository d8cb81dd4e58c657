/* Weighted sums of a large table's rows, and additions to them.
 *
 * A row is 4 floats wide, so that a table for a few outputs stays in the cache, or a multiple of
 * LANES. */
#ifndef SLDA_TABLE_H
#define SLDA_TABLE_H

#include "matrix.h"

#define NARROW_ROW 4
typedef float narrow_vec __attribute__((vector_size(4 * NARROW_ROW), aligned(4), may_alias));

/* Some of a table's rows, each with a factor. */
typedef struct {
    int32_t *rows;
    float *values;
    ptrdiff_t n;
} Selection;

/* Processors do not look far enough ahead by themselves to hide a miss of the cache. */
#define ROWS_AHEAD 12
/* From this width a row is read from end to end, rather than a panel of every row at a time. */
#define LONG_ROW 128

/* out += value * x, while `next` is fetched. */
INLINE void add_long_row(float *out, float value, const float *x, const float *next,
                         ptrdiff_t width) {
    for (ptrdiff_t k = 0; k < width; k += LANES) {
        __builtin_prefetch(next + k, 0, 2);
        store(out + k, load(out + k) + value * load(x + k));
    }
}

INLINE void sum_selected_panel(float *out, const float *table, ptrdiff_t width, Selection chosen,
                               const int vectors) {
    vec sums[4];
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] = load(out + v * LANES);
    for (ptrdiff_t j = 0; j < chosen.n; j++) {
        const float *row = table + chosen.rows[j] * width;
        if (j + ROWS_AHEAD < chosen.n)
            prefetch(table + chosen.rows[j + ROWS_AHEAD] * width, vectors * sizeof(vec));
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[v] += chosen.values[j] * load(row + v * LANES);
    }
    UNROLLED for (int v = 0; v < vectors; v++) store(out + v * LANES, sums[v]);
}

/* out += sum over j of values[j] * table[rows[j]]. */
static inline void sum_selected(float *out, const float *table, ptrdiff_t width, Selection chosen) {
    if (width == NARROW_ROW) {
        const narrow_vec *narrow = (const narrow_vec *)table;
        narrow_vec even = *(narrow_vec *)out, odd = {0};
        ptrdiff_t j = 0;
        for (; j + 2 <= chosen.n; j += 2) {
            even += chosen.values[j] * narrow[chosen.rows[j]];
            odd += chosen.values[j + 1] * narrow[chosen.rows[j + 1]];
        }
        if (j < chosen.n) even += chosen.values[j] * narrow[chosen.rows[j]];
        *(narrow_vec *)out = even + odd;
        return;
    }
    if (width >= LONG_ROW) {
        for (ptrdiff_t j = 0; j < chosen.n; j++) {
            const float *next = table + chosen.rows[j + (j + 1 < chosen.n)] * width;
            add_long_row(out, chosen.values[j], table + chosen.rows[j] * width, next, width);
        }
        return;
    }
    for (ptrdiff_t k = 0; k < width; k += 4 * LANES) {
#define PANEL(n) sum_selected_panel(out + k, table + k, width, chosen, n)
        WITH_VECTORS(width - k, 4, PANEL);
#undef PANEL
    }
}

INLINE void add_to_selected_panel(float *table, ptrdiff_t width, Selection chosen, const float *x,
                                  const int vectors) {
    vec terms[4];
    UNROLLED for (int v = 0; v < vectors; v++) terms[v] = load(x + v * LANES);
    for (ptrdiff_t j = 0; j < chosen.n; j++) {
        float *row = table + chosen.rows[j] * width, value = chosen.values[j];
        UNROLLED for (int v = 0; v < vectors; v++)
            store(row + v * LANES, load(row + v * LANES) + value * terms[v]);
    }
}

/* table[rows[j]] += values[j] * x, for each j. */
static inline void add_to_selected(float *table, ptrdiff_t width, Selection chosen,
                                   const float *x) {
    if (width == NARROW_ROW) {
        narrow_vec term = *(const narrow_vec *)x;
        for (ptrdiff_t j = 0; j < chosen.n; j++)
            ((narrow_vec *)table)[chosen.rows[j]] += chosen.values[j] * term;
        return;
    }
    if (width >= LONG_ROW) {
        for (ptrdiff_t j = 0; j < chosen.n; j++)
            add_long_row(table + chosen.rows[j] * width, chosen.values[j], x, x, width);
        return;
    }
    for (ptrdiff_t k = 0; k < width; k += 4 * LANES) {
#define PANEL(n) add_to_selected_panel(table + k, width, chosen, x + k, n)
        WITH_VECTORS(width - k, 4, PANEL);
#undef PANEL
    }
}

#endif
