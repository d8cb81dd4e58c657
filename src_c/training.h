/* What a training kernel needs beyond inference: tasks shared among threads, and gradients. */
#ifndef SLDA_TRAINING_H
#define SLDA_TRAINING_H

#include "matrix.h"

#ifdef _WIN32
/* Declared here, since windows.h makes macros of common words. */
__declspec(dllimport) int __stdcall SwitchToThread(void);
static inline void yield_core(void) { SwitchToThread(); }
static inline void nap(void) { SwitchToThread(); } /* the shortest sleep there can last 16 ms */
#else
#include <sched.h>
#include <time.h>
static inline void yield_core(void) { sched_yield(); }
static inline void nap(void) { nanosleep(&(struct timespec){0, 20000}, NULL); }
#endif

/* One to a cache line, so that threads that use different counters do not slow each other. */
typedef struct {
    int64_t value, unused[7];
} Counter;

/* True for exactly one of the threads that ask for this task in this phase. Phases count up. */
INLINE int claim(Counter *task, int64_t phase) {
    int64_t last = __atomic_load_n(&task->value, __ATOMIC_RELAXED);
    return last < phase && __atomic_compare_exchange_n(&task->value, &last, phase, 0,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

INLINE void count_done(Counter *done, int64_t n_tasks) {
    __atomic_fetch_add(&done->value, n_tasks, __ATOMIC_RELEASE);
}

/* The usual wait is microseconds. A longer one may mean that a task's thread has lost its core.
 * Yielding helps if it waits for this core, and sleeping if it waits for another. Sleep comes
 * last, since a virtual machine's idle core can take milliseconds to wake. */
static inline void wait_until_done(Counter *done, int64_t n_tasks) {
    const int64_t spins = 4000, yields = 4000;
    for (int64_t tries = 0; __atomic_load_n(&done->value, __ATOMIC_ACQUIRE) < n_tasks; tries++) {
        if (tries >= spins + yields) nap();
        else if (tries >= spins) yield_core();
#if defined(__SSE2__)
        _mm_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
}

/* Gradients shrink without limit, and x86 is slow on denormals. The mode is this thread's. */
INLINE unsigned flush_denormals(void) {
#if defined(__SSE2__)
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

INLINE void restore_denormals(unsigned mode) {
#if defined(__SSE2__)
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

INLINE vec vsqrt(vec x) {
    for (int i = 0; i < LANES; i++) x[i] = __builtin_sqrtf(x[i]);
    return x;
}

/* Positive normal x. Relative error 1e-4, which is ample for the size of a step. */
INLINE vec inverse_sqrt(vec x) {
#if defined(__AVX512F__)
    return _mm512_rsqrt14_ps(x);
#else
    return 1.0f / vsqrt(x);
#endif
}

/* x held within ±limit. NaN becomes −limit. */
INLINE vec vclip(vec x, float limit) { return vmin(vmax(x, splat(-limit)), splat(limit)); }

INLINE void add_products_block(float *const *rows, const float *left, ptrdiff_t left_step,
                               const float *right, ptrdiff_t right_step, ptrdiff_t depth,
                               ptrdiff_t column, const int n_rows, const int vectors) {
    vec sums[4][4];
    UNROLLED for (int i = 0; i < n_rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] = splat(0);
    for (ptrdiff_t j = 0; j < depth; j++, left += left_step, right += right_step) {
        UNROLLED for (int i = 0; i < n_rows; i++)
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[i][v] += left[i] * load(right + v * LANES);
    }
    UNROLLED for (int i = 0; i < n_rows; i++) {
        float *row = rows[i] + column;
        UNROLLED for (int v = 0; v < vectors; v++)
            store(row + v * LANES, load(row + v * LANES) + sums[i][v]);
    }
}

/* rows[n][column + k] += the sum over j < depth of left[j][n] * right[j][k], for k < width.
 * Reads `rows` and `left` up to the next multiple of 4 rows, and changes those rows too. */
static inline void add_products(float *const *rows, ptrdiff_t n_rows, ptrdiff_t column,
                                const float *left, ptrdiff_t left_step, const float *right,
                                ptrdiff_t depth, ptrdiff_t width) {
    for (ptrdiff_t k = 0; k < width; k += TILE) {
#define PANEL(vectors)                                                                     \
    for (ptrdiff_t n = 0; n < n_rows; n += 4)                                              \
    add_products_block(rows + n, left + n, left_step, right + k, width, depth, column + k, \
                       4, vectors)
        WITH_VECTORS(width - k, TILE_VECTORS, PANEL);
#undef PANEL
    }
}

#endif
