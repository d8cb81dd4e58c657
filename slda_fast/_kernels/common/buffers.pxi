# Scratch memory, and a shard's documents as C sees them.

import numpy as np

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport int32_t, int64_t, uintptr_t
from libc.string cimport memcpy, memset

cdef extern from "guard.h" nogil:
    void forbid(char* start, char* stop)

cdef enum:
    CACHE_LINE = 64


cdef class Scratch:
    """Zeroed buffers, aligned to cache lines, that live as long as this object."""
    cdef void* newest  # each block begins with a pointer to the one before

    cdef void* take(self, size_t n_bytes) except NULL:
        cdef void** block = <void**>PyMem_RawCalloc(n_bytes + 2 * CACHE_LINE, 1)
        if block == NULL:
            raise MemoryError()
        block[0] = self.newest
        self.newest = block
        cdef char* start = <char*>((<uintptr_t>block + CACHE_LINE) & ~<uintptr_t>(CACHE_LINE - 1))
        forbid(<char*>(block + 1), start)
        forbid(start + n_bytes, <char*>block + n_bytes + 2 * CACHE_LINE)
        return start

    cdef float* floats(self, Py_ssize_t n) except NULL:
        return <float*>self.take(n * sizeof(float))

    cdef double* doubles(self, Py_ssize_t n) except NULL:
        return <double*>self.take(n * sizeof(double))

    cdef const float** pointers(self, Py_ssize_t n) except NULL:
        return <const float**>self.take(n * sizeof(float*))

    def __dealloc__(self):
        cdef void* block
        while self.newest != NULL:
            block = self.newest
            self.newest = (<void**>block)[0]
            PyMem_RawFree(block)


cdef struct Documents:
    const int64_t* starts  # document d has the entries starts[d] to starts[d + 1]
    const int32_t* words
    const float* counts
    const double* lengths
    const double* weights
    # These two are documents × T. Only the variational kernels read them here, with T = 1.
    const double* targets
    const double* label_weights


cdef Documents view_documents(shard) except *:
    """Pointers into a Shard's arrays, valid while the shard lives."""
    cdef const int64_t[::1] starts = shard.starts
    cdef const int32_t[::1] words = shard.words
    cdef const float[::1] counts = shard.counts
    cdef const double[::1] lengths = shard.lengths, weights = shard.weights
    cdef const double[:, ::1] targets = shard.targets, label_weights = shard.label_weights
    return Documents(&starts[0], &words[0], &counts[0], &lengths[0], &weights[0], &targets[0, 0],
                     &label_weights[0, 0])


cdef struct Entries:
    # One document, padded to whole vectors with entries whose count is 0.
    Py_ssize_t n, n_padded
    Py_ssize_t capacity
    double length
    const int32_t* words  # not padded
    float* counts
    const float** rows  # each word's row of a word-major table


cdef Entries new_entries(Scratch scratch, const Documents* documents, Py_ssize_t start,
                         Py_ssize_t stop) except *:
    """Room for the longest document in the range."""
    cdef Py_ssize_t d, longest = 1
    for d in range(start, stop):
        longest = max(longest, documents.starts[d + 1] - documents.starts[d])
    longest = whole_vectors(longest)
    return Entries(0, 0, longest, 0, NULL, scratch.floats(longest), scratch.pointers(longest))


cdef inline void gather(Entries* entries, const Documents* documents, Py_ssize_t d,
                        const float* table, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n, first = documents.starts[d]
    entries.n = documents.starts[d + 1] - first
    entries.n_padded = whole_vectors(entries.n)
    entries.length = documents.lengths[d]
    entries.words = documents.words + first
    for n in range(entries.n):
        entries.counts[n] = documents.counts[first + n]
        entries.rows[n] = table + entries.words[n] * width
    for n in range(entries.n, entries.n_padded):
        entries.counts[n] = 0
        entries.rows[n] = entries.rows[0]


cdef inline double sum_over_words(const Entries* entries, const float* per_word) noexcept nogil:
    """Σ c_n per_word[w_n]."""
    cdef double total = 0
    cdef Py_ssize_t n
    for n in range(entries.n):
        total += <double>entries.counts[n] * per_word[entries.words[n]]
    return total


def document_lengths(const int64_t[::1] starts, const float[::1] counts):
    """N = Σ c_n for each document, in float64."""
    result = np.zeros(starts.shape[0] - 1)
    cdef double[::1] lengths = result
    cdef double length
    cdef Py_ssize_t d, n
    with nogil:
        for d in range(lengths.shape[0]):
            length = 0
            for n in range(starts[d], starts[d + 1]):
                length += counts[n]
            lengths[d] = length
    return result
