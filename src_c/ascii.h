/* Sorts 64 characters at a time into the classes that the tokeniser's common case needs. */
#ifndef SLDA_ASCII_H
#define SLDA_ASCII_H

#include "bits.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK 64

typedef uint8_t Bytes __attribute__((vector_size(16)));

/* Each has a bit for each character, with the first as the lowest. */
typedef struct {
    uint64_t word;    /* A-Z, a-z and 0-9 */
    uint64_t blank;   /* spaces and control characters */
    uint64_t stop;    /* line breaks and . , ; : ! ? ( ) [ ] { } < > | */
    uint64_t joiner;  /* . , : - which can join a word to what follows, unless that is blank */
    uint64_t unusual; /* ' ` # + @ _ which can do so in any case */
    uint64_t foreign; /* beyond ASCII */
} Classes;

/* The top bit of each byte. */
static inline uint64_t top_bits(Bytes bytes) {
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)bytes);
#else
    uint8_t stored[16];
    memcpy(stored, &bytes, 16);
    /* The product lines the eight bits up in its highest byte. */
    uint64_t low = (load_eight(stored) & 0x8080808080808080ULL) * 0x0002040810204081ULL;
    uint64_t high = (load_eight(stored + 8) & 0x8080808080808080ULL) * 0x0002040810204081ULL;
    return low >> 56 | high >> 56 << 8;
#endif
}

static inline Bytes are(Bytes bytes, uint8_t wanted) { return (Bytes)(bytes == wanted); }

static inline Bytes between(Bytes bytes, uint8_t low, uint8_t high) {
    return (Bytes)(bytes - low <= (uint8_t)(high - low));
}

/* Also writes the block to `lowered`, with its letters in lower case. The two may be the same. */
static inline Classes classify_block(const uint8_t *block, uint8_t *lowered) {
    Classes found = {0, 0, 0, 0, 0, 0};
    for (int i = 0; i < BLOCK; i += 16) {
        Bytes c;
        memcpy(&c, block + i, 16);
        Bytes lower = c | 32; /* which changes no digit */
        memcpy(lowered + i, &lower, 16);
        Bytes stops = are(c | 2, '.') | are(c, '!') | are(c | 1, ')') | between(c, '\n', '\r') |
                      between(c, ':', '<') | are(c | 1, '?') | are(c, '[') | are(c, ']') |
                      between(c, '{', '}');
        Bytes unusual = are(c | 4, '\'') | are(lower, '`') | are(c, '+') | are(c, '_');
        found.word |= top_bits(between(lower, 'a', 'z') | between(c, '0', '9')) << i;
        found.blank |= top_bits(between(c, 0, ' ')) << i;
        found.stop |= top_bits(stops) << i;
        found.joiner |= top_bits(between(c, ',', '.') | are(c, ':')) << i;
        found.unusual |= top_bits(unusual) << i;
        found.foreign |= top_bits(c) << i;
    }
    return found;
}

#endif
