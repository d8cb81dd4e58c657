# Growing buffers, and the bit operations that the other files share.

import os

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcmp, memcpy, memset

cdef extern from "bits.h" nogil:
    int lowest_bit(uint64_t bits)
    uint64_t load_eight(const uint8_t* bytes)
    uint64_t reverse_bytes(uint64_t eight)
    uint64_t mix(uint64_t value)
    void prefetch(const void* address)

cdef extern from "pages.h" nogil:
    void* table_memory(size_t n_bytes)

# Hash tables differ from one process to the next, so no text can be written to fill one slot.
# No result depends on it, since entries are numbered in the order in which they arrive.
cdef uint64_t TABLE_SEED = int.from_bytes(os.urandom(8), "little")

cdef enum:
    MOST_ENTRIES = 0x7FFFFFFF  # numbers are int32
    LOOK_AHEAD = 16  # entries whose slots in a hash table are being fetched at a time


cdef int out_of_memory() except -1 nogil:
    with gil:
        raise MemoryError()


cdef void* zeros(size_t n_items, size_t item_size) except NULL nogil:
    cdef void* block = PyMem_RawCalloc(n_items, item_size)
    if block == NULL:
        out_of_memory()
    return block


cdef void* empty_slots(size_t n_slots, size_t slot_size) except NULL nogil:
    """To be freed with `free`."""
    cdef void* block = table_memory(n_slots * slot_size)
    if block == NULL:
        out_of_memory()
    return block


cdef void* resized(void* block, size_t n_bytes) except NULL nogil:
    """On failure the old block stays valid."""
    block = PyMem_RawRealloc(block, n_bytes)
    if block == NULL:
        out_of_memory()
    return block


# NumPy finds these faster than it does a scalar type's.
cdef object empty = np.empty
cdef object UINT8 = np.dtype(np.uint8), INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)
cdef object FLOAT32 = np.dtype(np.float32)


cdef void* address(array) except? NULL:
    """The data of an array that was made here. A typed view takes longer than a tweet's scan."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data


cdef object with_room(array, Py_ssize_t n_used, Py_ssize_t n_more):
    """The array, or a longer one with its first entries. Memory not yet written costs nothing."""
    if n_used + n_more <= len(array):
        return array
    longer = empty(2 * n_used + n_more, array.dtype)
    if n_used:
        longer[:n_used] = array[:n_used]
    return longer


cdef object shortened(array, Py_ssize_t length):
    """Give back the unused end of an array, to which no view may remain."""
    array.resize(length, refcheck=False)
    return array
