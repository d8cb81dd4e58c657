# A numbered set of 64-bit keys, which stand for pairs of words and for pieces of words.


cdef packed struct KeySlot:
    uint64_t key
    uint32_t entry  # the key's number plus 1, or 0 in an empty slot


@cython.final
cdef class Keys:
    """Distinct uint64 keys, numbered in the order of their first appearance."""
    cdef KeySlot* slots  # open addressing, at most half full
    cdef size_t mask
    cdef Py_ssize_t size

    def __cinit__(self):
        self.resize(64)

    def __init__(self, keys=None):
        if keys is not None:
            self.resize(max(64, 2 << len(keys).bit_length()))
            self.add(keys)

    def __dealloc__(self):
        free(self.slots)

    def __len__(self):
        return self.size

    def __reduce__(self):
        return Keys, (self.toarray(),)

    cdef inline KeySlot* first_slot(self, uint64_t key) noexcept nogil:
        return self.slots + (mix(key ^ TABLE_SEED) & self.mask)

    cdef inline KeySlot* slot_of(self, uint64_t key) noexcept nogil:
        """The slot that holds the key, or else the empty one where it belongs."""
        cdef KeySlot* slot = self.first_slot(key)
        while slot.entry and slot.key != key:
            slot = slot + 1 if slot != self.slots + self.mask else self.slots
        return slot

    cdef int resize(self, size_t n_slots) except -1 nogil:
        if n_slots // 2 > MOST_ENTRIES:
            out_of_memory()
        cdef KeySlot* old = self.slots
        cdef size_t i, n_old = self.mask + 1 if old != NULL else 0
        self.slots = <KeySlot*>empty_slots(n_slots, sizeof(KeySlot))
        self.mask = n_slots - 1
        for i in range(n_old):
            if old[i].entry:
                self.slot_of(old[i].key)[0] = old[i]
        free(old)
        return 0

    cdef void look_up(self, const uint64_t* keys, Py_ssize_t n, int32_t* numbers) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(n):
            if i + LOOK_AHEAD < n:
                prefetch(self.first_slot(keys[i + LOOK_AHEAD]))
            numbers[i] = <int32_t>self.slot_of(keys[i]).entry - 1

    def add(self, const uint64_t[::1] keys not None):
        """Add the keys that are new, and return the number of each key."""
        cdef Py_ssize_t i, n = keys.shape[0]
        result = np.empty(n, np.int32)
        cdef int32_t[::1] numbers = result
        cdef KeySlot* slot
        for i in range(n):
            if i + LOOK_AHEAD < n:
                prefetch(self.first_slot(keys[i + LOOK_AHEAD]))
            slot = self.slot_of(keys[i])
            if slot.entry == 0:
                self.size += 1
                slot.key, slot.entry = keys[i], self.size
            numbers[i] = slot.entry - 1
            if <size_t>self.size * 2 > self.mask:
                self.resize(2 * (self.mask + 1))
        return result

    def find(self, const uint64_t[::1] keys not None):
        """The number of each key, or -1."""
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        with nogil:
            self.look_up(&keys[0], keys.shape[0], &numbers[0])
        return result

    def toarray(self):
        """The keys, in the order of their numbers."""
        result = np.empty(self.size, np.uint64)
        cdef uint64_t[::1] keys = result
        cdef size_t i
        for i in range(self.mask + 1):
            if self.slots[i].entry:
                keys[self.slots[i].entry - 1] = self.slots[i].key
        return result
