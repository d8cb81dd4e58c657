/* Memory for hash tables, which is read at random. */
#ifndef SLDA_PAGES_H
#define SLDA_PAGES_H

#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <sys/mman.h>
#endif

#define HUGE_PAGE ((size_t)2 << 20)

/* Zeros to be freed with free(), or NULL. On huge pages, a look-up rarely misses the TLB. */
static inline void *table_memory(size_t n_bytes) {
#ifdef MADV_HUGEPAGE
    void *block;
    if (n_bytes >= HUGE_PAGE) {
        if (posix_memalign(&block, HUGE_PAGE, n_bytes) != 0) return NULL;
        madvise(block, n_bytes, MADV_HUGEPAGE); /* only advice, so its failure is harmless */
        return memset(block, 0, n_bytes);
    }
#endif
    return calloc(n_bytes, 1);
}

#endif
