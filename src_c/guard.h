/* Tells AddressSanitizer that padding is out of bounds. Other builds do nothing. */
#ifndef SLDA_GUARD_H
#define SLDA_GUARD_H

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define forbid(from, to) __asan_poison_memory_region(from, (to) - (from))
#else
#define forbid(from, to) ((void)(from), (void)(to))
#endif

#endif
