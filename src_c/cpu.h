/* Which targets this machine can run. The builtins also check that the operating system
 * saves the wide registers. */
#ifndef SLDA_CPU_H
#define SLDA_CPU_H

#if defined(__x86_64__)
#define CPU_HAS(feature) __builtin_cpu_supports(feature)
#else
#define CPU_HAS(feature) 0
#endif

static inline int runs_avx2(void) { return CPU_HAS("avx2") && CPU_HAS("fma"); }

static inline int runs_avx512(void) {
    return runs_avx2() && CPU_HAS("avx512f") && CPU_HAS("avx512dq") && CPU_HAS("avx512vl");
}

#endif
