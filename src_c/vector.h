/* One vector type, as wide as the target's registers, and the operations that C lacks for it. */
#ifndef SLDA_VECTOR_H
#define SLDA_VECTOR_H

#include <stddef.h>
#include <stdint.h>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

/* EACH_LANE(f, d) lists f(0, d), f(1, d), ... for the constant patterns of shuffles. */
#define FOUR_LANES(f, i, d) f(i, d), f(i + 1, d), f(i + 2, d), f(i + 3, d)
#if defined(__AVX512F__)
#define LANES 16
#define EACH_LANE(f, d) \
    FOUR_LANES(f, 0, d), FOUR_LANES(f, 4, d), FOUR_LANES(f, 8, d), FOUR_LANES(f, 12, d)
#define NATIVE_MAX _mm512_max_ps
#elif defined(__AVX2__)
#define LANES 8
#define EACH_LANE(f, d) FOUR_LANES(f, 0, d), FOUR_LANES(f, 4, d)
#define NATIVE_MAX _mm256_max_ps
#else
#define LANES 4
#define EACH_LANE(f, d) FOUR_LANES(f, 0, d)
#if defined(__SSE2__)
#define NATIVE_MAX _mm_max_ps
#endif
#endif

#define INLINE static inline __attribute__((always_inline))
#if defined(__clang__) /* given a count, it unrolls before inlining has made the bounds constant */
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE vec load(const float *from) { return *(const unaligned_vec *)from; }
INLINE void store(float *to, vec x) { *(unaligned_vec *)to = x; }

#define SAME_IN_LANE(i, x) x
INLINE vec splat(float x) { return (vec){EACH_LANE(SAME_IN_LANE, x)}; }

/* a < b ? yes : no, in each lane. */
INLINE vec if_less(vec a, vec b, vec yes, vec no) {
    ivec less = a < b;
    return (vec)((less & (ivec)yes) | (~less & (ivec)no));
}

INLINE vec vmax(vec a, vec b) {
#ifdef NATIVE_MAX
    return NATIVE_MAX(a, b);
#else
    return if_less(b, a, a, b);
#endif
}

INLINE vec vmin(vec a, vec b) { return if_less(a, b, a, b); }
INLINE vec vabs(vec x) { return (vec)((ivec)x & 0x7fffffff); }

#if defined(__clang__)
#define SHUFFLE(a, b, f, d) __builtin_shufflevector(a, b, EACH_LANE(f, d))
#else
#define SHUFFLE(a, b, f, d) __builtin_shuffle(a, b, (ivec){EACH_LANE(f, d)})
#endif

/* A butterfly sees a and b as alternating runs of d lanes: LOW takes the even runs of both,
 * HIGH the odd ones. One butterfly for each d transposes or reduces a square of vectors. */
#define LOW(i, d) ((i) & (d) ? LANES + (i) - (d) : (i))
#define HIGH(i, d) ((i) & (d) ? LANES + (i) : (i) + (d))
/* A sum may take the same pairs in these two parts, of which the first is a mere blend. */
#define STAYING(i, d) ((i) & (d) ? LANES + (i) : (i))
#define CROSSING(i, d) ((i) & (d) ? LANES + (i) - (d) : (i) + (d))
#define PARTNER(i, d) ((i) ^ (d))
#if LANES == 16
#define EACH_DISTANCE(step) step(8) step(4) step(2) step(1)
#elif LANES == 8
#define EACH_DISTANCE(step) step(4) step(2) step(1)
#else
#define EACH_DISTANCE(step) step(2) step(1)
#endif

INLINE float lane_sum(vec x) {
#define STEP(d) x += SHUFFLE(x, x, PARTNER, d);
    EACH_DISTANCE(STEP)
#undef STEP
    return x[0];
}

INLINE float lane_max(vec x) {
#define STEP(d) x = vmax(x, SHUFFLE(x, x, PARTNER, d));
    EACH_DISTANCE(STEP)
#undef STEP
    return x[0];
}

/* Lane i of the result is the sum of square[i]. Overwrites the square. */
INLINE vec sum_each(vec square[LANES]) {
#define STEP(d)                                                      \
    UNROLLED for (int i = 0; i < d; i++)                             \
        square[i] = SHUFFLE(square[i], square[i + d], STAYING, d) +  \
                    SHUFFLE(square[i], square[i + d], CROSSING, d);
    EACH_DISTANCE(STEP)
#undef STEP
    return square[0];
}

INLINE void transpose_square(vec square[LANES]) {
#define STEP(d)                                                \
    UNROLLED for (int i = 0; i < LANES; i++) if (!(i & d)) {   \
        vec a = square[i], b = square[i | d];                  \
        square[i] = SHUFFLE(a, b, LOW, d);                     \
        square[i | d] = SHUFFLE(a, b, HIGH, d);                \
    }
    EACH_DISTANCE(STEP)
#undef STEP
}

/* A vector widens to two registers of doubles. Arithmetic on the whole would go through memory. */
typedef double wide_vec __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef double half_vec __attribute__((vector_size(4 * LANES), aligned(8), may_alias));
typedef union {
    wide_vec whole;
    half_vec halves[2];
} Widened;

INLINE vec load_doubles(const double *from) {
    return __builtin_convertvector(*(const wide_vec *)from, vec);
}

INLINE void add_to_doubles(double *totals, vec x) {
    Widened wide = {__builtin_convertvector(x, wide_vec)};
    ((half_vec *)totals)[0] += wide.halves[0];
    ((half_vec *)totals)[1] += wide.halves[1];
}

/* Adds x rounded to the spacing of doubles near `rounder`. Sums of such terms are exact, so
 * they do not depend on the order in which threads make them. */
INLINE void add_on_grid(double *totals, vec x, double rounder) {
    Widened wide = {__builtin_convertvector(x, wide_vec)};
    ((half_vec *)totals)[0] += (wide.halves[0] + rounder) - rounder;
    ((half_vec *)totals)[1] += (wide.halves[1] + rounder) - rounder;
}

INLINE void prefetch(const void *start, ptrdiff_t n_bytes) {
    for (ptrdiff_t i = 0; i < n_bytes; i += 64) __builtin_prefetch((const char *)start + i);
    __asm__ volatile(""); /* GCC drops a function that only prefetches, as having no effect */
}

/* Also takes the lines from any other core that has read them. */
INLINE void prefetch_to_write(const void *start, ptrdiff_t n_bytes) {
    for (ptrdiff_t i = 0; i < n_bytes; i += 64) __builtin_prefetch((const char *)start + i, 1);
    __asm__ volatile("");
}

#endif
