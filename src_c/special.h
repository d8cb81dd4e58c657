/* Elementary and gamma functions on vectors. Each states its domain and its error limit. */
#ifndef SLDA_SPECIAL_H
#define SLDA_SPECIAL_H

#include "vector.h"

/* ln 2 in two parts; the first has so few bits that its multiples are exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f
#define LOG2_E 1.44269504f
/* 1.5 * 2^23. Added to a float, it leaves the nearest integer in the low bits. */
#define TO_INTEGER 12582912.0f

/* (exp(r) - 1 - r) / r^2, fitted for exp's least greatest relative error over |r| <= ln(2) / 2. */
INLINE vec exp_series(vec r) {
    return 0.499992288f + r * (0.166671163f + r * (0.0418905511f + r * 0.00831247799f));
}

/* Splits exp(x) into power * (1 + result), with power = 2^round(x / ln 2). */
INLINE vec reduced_expm1(vec x, vec *power) {
    const float rounder = TO_INTEGER + 127.0f; /* with the exponent's bias */
    vec shifted = x * LOG2_E + rounder;
    vec n = shifted - rounder;
    vec r = x - n * LN2_HIGH - n * LN2_LOW;
    *power = (vec)((uvec)shifted << 23);
    return r + r * r * exp_series(r);
}

/* exp(max(x, floor)), for floor >= -87 and x <= 88. Relative error 4e-7. */
INLINE vec vexp_above(vec x, float floor) {
    vec power, rest = reduced_expm1(vmax(x, splat(floor)), &power);
    return power + power * rest;
}

/* The same for x <= 0 and floor >= -86, in fewer steps. Relative error 4e-7 + 1e-7 |x|, which is
 * the order of the rounding in x. */
INLINE vec vexp_rough(vec x, float floor) {
    x = vmax(x, splat(floor));
#if defined(__AVX512F__)
    /* n is a multiple of 1 / 32. Two registers hold 2^(j / 32), and leave a quadratic's range. */
#define POWER(j, first) (float)__builtin_exp2((first + j) / 32.0)
    const vec low = {EACH_LANE(POWER, 0)}, high = {EACH_LANE(POWER, 16)};
#undef POWER
    vec shifted = x * LOG2_E + TO_INTEGER / 32, n = shifted - TO_INTEGER / 32;
    vec r = x - n * (LN2_HIGH + LN2_LOW);
    vec power = _mm512_scalef_ps(_mm512_permutex2var_ps(low, (__m512i)shifted, high), n);
    return power * (1.0f + r * (1.00001523f + r * 0.499999979f));
#else
    vec shifted = x * LOG2_E + TO_INTEGER, n = shifted - TO_INTEGER;
    vec r = x - n * (LN2_HIGH + LN2_LOW);
    vec mantissa = 1.0f + r * (1.0f + r * exp_series(r));
    return (vec)((uvec)mantissa + ((uvec)shifted << 23));
#endif
}

/* x <= 88. Never below exp(-87), so never a denormal. Relative error 4e-7. */
INLINE vec vexp(vec x) { return vexp_above(x, -87.0f); }

/* x <= 88. Relative error 1e-6. */
INLINE vec vexpm1(vec x) {
    vec power, rest = reduced_expm1(vmax(x, splat(-87.0f)), &power);
    return (power - 1.0f) + power * rest;
}

/* log((1 + s) / (1 - s)), for |s| <= 0.172. */
INLINE vec twice_atanh(vec s) {
    vec s2 = s * s, series = 2.0f / 7 + s2 * (2.0f / 9);
    series = 2.0f / 5 + s2 * series;
    series = 2.0f / 3 + s2 * series;
    return s * (2.0f + s2 * series);
}

/* Returns the m in [sqrt(1/2), sqrt(2)) for which x = 2^n * m. */
INLINE vec split_log(vec x, vec *n) {
    const int32_t sqrt_half = 0x3f3504f3;
    ivec offset = (ivec)x - sqrt_half;
    *n = __builtin_convertvector(offset >> 23, vec);
    return (vec)((offset & 0x007fffff) + sqrt_half);
}

/* Positive normal x, with log m = 2 atanh((m - 1) / (m + 1)). Relative error 4e-7. */
INLINE vec vlog(vec x) {
    vec n, m = split_log(x, &n);
    return n * 0.69314718f + twice_atanh((m - 1.0f) / (m + 1.0f));
}

/* x > -1. The second term restores what rounding 1 + x lost. Relative error 4e-7. */
INLINE vec vlog1p(vec x) {
    vec sum = 1.0f + x;
    return vlog(sum) + (x - (sum - 1.0f)) * (1.0f / sum);
}

/* log m from w = m - 1 / m, as asinh(w / 2), fitted for m in [sqrt(1/2), sqrt(2)]. */
INLINE vec log_of_spread(vec w) {
    vec w2 = w * w;
    return w * (0.5f + w2 * (-0.0208322048f + w2 * (0.00232972987f + w2 * -0.000298282797f)));
}

/* log1p for -1 < x <= 1e37, whose one division also gives `inverse`, which is 1 / (1 + x).
 * Relative error 6e-7. */
INLINE vec vlog1p_inverse(vec x, vec *inverse) {
    vec sum = 1.0f + x, n, m = split_log(sum, &n), rest = m - 1.0f;
    *inverse = 1.0f / sum;
    vec over_m = (vec)((uvec)*inverse + ((uvec)sum - (uvec)m));
    return n * 0.69314718f + (x - (sum - 1.0f)) * *inverse + log_of_spread(rest + rest * over_m);
}

/* The same for |x| <= SMALL_LOG1P, which needs no splitting. Relative error 4e-7. */
#define SMALL_LOG1P 0.29f
INLINE vec vlog1p_small(vec x, vec *inverse) {
    *inverse = 1.0f / (1.0f + x);
    return log_of_spread(x + x * *inverse);
}

/* The gamma functions take x in [1e-12, 1e30]. Their asymptotic series hold from 4 up, so
 * they step x up by 4, pairing the factors as q = x (x + 3) and q + 2 = (x + 1) (x + 2). */

/* psi(x + 4) - psi(x). Past 1e8 it is below float32's resolution, and q^2 would overflow. */
INLINE vec digamma_step(vec x) {
    x = vmin(x, splat(1e8f));
    vec q = x * (x + 3.0f);
    return (2.0f * x + 3.0f) * (2.0f * q + 2.0f) / (q * (q + 2.0f));
}

/* Error 1e-6 * max(1, |result|). */
INLINE vec vdigamma(vec x) {
    vec y = x + 4.0f, r = 1.0f / y, r2 = r * r;
    vec series = 1.0f / 12 - r2 * (1.0f / 120 - r2 * (1.0f / 252));
    return vlog(y) - 0.5f * r - r2 * series - digamma_step(x);
}

/* exp(psi(x + 4)), by its own series, which needs no logarithm. Relative error 1e-6. */
INLINE vec exp_digamma_stepped(vec x) {
    vec z = x + 3.5f, r = 1.0f / z, r2 = r * r;
    return z + r * (1.0f / 24 - r2 * (37.0f / 5760 - r2 * (10313.0f / 2903040)));
}

/* Relative error 2e-6. */
INLINE vec vtrigamma(vec x) {
    vec r = 1.0f / (x + 4.0f), r2 = r * r;
    vec series = 1.0f / 6 - r2 * (1.0f / 30 - r2 * (1.0f / 42));
    vec q = x * (x + 3.0f), outer = 1.0f / q, inner = 1.0f / (q + 2.0f);
    return r + r2 * (0.5f + r * series) + outer * (2.0f + 9.0f * outer) + inner * (2.0f + inner);
}

/* Error 2e-6 * max(1, |result|). */
INLINE vec vlgamma(vec x) {
    vec four = splat(4.0f), small = vmin(x, four), q = small * (small + 3.0f);
    vec y = if_less(x, four, x + 4.0f, x), r = 1.0f / y, r2 = r * r;
    vec series = 1.0f / 12 - r2 * (1.0f / 360 - r2 * (1.0f / 1260));
    vec stirling = (y - 0.5f) * vlog(y) - y + 0.91893853f + r * series;
    return stirling - vlog(if_less(x, four, q * (q + 2.0f), splat(1.0f)));
}

#endif
