/* Operations on 64-bit words, for the tokeniser. */
#ifndef SLDA_BITS_H
#define SLDA_BITS_H

#include <stdint.h>
#include <string.h>

/* `bits` must not be 0. */
static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }

static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile(""); /* GCC drops a function that only prefetches, as having no effect */
}

static inline uint64_t reverse_bytes(uint64_t eight) { return __builtin_bswap64(eight); }

/* Eight bytes, with the first as the lowest on any machine. */
static inline uint64_t load_eight(const uint8_t *bytes) {
    uint64_t eight;
    memcpy(&eight, bytes, 8);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    eight = reverse_bytes(eight);
#endif
    return eight;
}

/* A one-to-one scrambling. Saved models hold keys made with it, so it must never change. */
static inline uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15ULL;
    value = (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9ULL;
    return value ^ (value >> 32);
}

#endif
