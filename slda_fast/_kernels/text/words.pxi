# A numbered set of distinct words, kept as UTF-8 so that most never become Python strings.

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdlib cimport qsort

cdef enum:
    # The kinds of word, as in `_text.tokens.Kind`.
    WORD, NUMBER, SYMBOL, CHARACTER, RUN, PUNCTUATION
    UNFOLDED = 128  # added to the kind of a word that Python must still normalise
    # Words are read eight bytes at a time, so every buffer has this many spare bytes at its end.
    SLACK = 8


cdef struct WordSlot:
    uint64_t head  # the first eight bytes, padded with zeros, which settle most comparisons
    uint32_t length  # in bytes, modulo 2³²
    uint32_t entry  # the word's number plus 1, or 0 in an empty slot


cdef struct WordTable:
    WordSlot* slots  # open addressing, at most half full
    size_t mask
    Py_ssize_t size
    int64_t* starts  # word w is bytes[starts[w]:starts[w + 1]]
    uint8_t* kinds
    uint8_t* bytes
    Py_ssize_t byte_capacity


cdef inline uint64_t head_of(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    cdef uint64_t eight = load_eight(word)
    return eight if length >= 8 else eight & ((<uint64_t>1 << 8 * length) - 1)


cdef inline uint64_t hash_word(const uint8_t* word, Py_ssize_t length,
                               uint64_t seed) noexcept nogil:
    cdef uint64_t value = mix(head_of(word, length) ^ seed)
    cdef Py_ssize_t i
    for i in range(8, length, 8):
        value = mix(value ^ head_of(word + i, length - i))
    return value


cdef inline WordSlot* slot_of(const WordTable* table, const uint8_t* word,
                              Py_ssize_t length) noexcept nogil:
    """The slot that holds the word, or else the empty one where it belongs."""
    cdef uint64_t head = head_of(word, length)
    cdef size_t i = hash_word(word, length, TABLE_SEED)
    cdef WordSlot* slot
    cdef const int64_t* start
    while True:
        slot = table.slots + (i & table.mask)
        if slot.entry == 0:
            return slot
        if slot.head == head and slot.length == <uint32_t>length:
            if length <= 8:
                return slot
            start = table.starts + slot.entry - 1
            if start[1] - start[0] == length and memcmp(table.bytes + start[0], word, length) == 0:
                return slot
        i += 1


cdef int resize_words(WordTable* table, size_t n_slots) except -1 nogil:
    if n_slots // 2 > MOST_ENTRIES:
        out_of_memory()
    table.starts = <int64_t*>resized(table.starts, (n_slots // 2 + 1) * sizeof(int64_t))
    table.kinds = <uint8_t*>resized(table.kinds, n_slots // 2)
    cdef WordSlot* slots = <WordSlot*>zeros(n_slots, sizeof(WordSlot))
    PyMem_RawFree(table.slots)
    table.slots, table.mask = slots, n_slots - 1
    cdef Py_ssize_t w, length
    cdef const uint8_t* word
    for w in range(table.size):
        word, length = table.bytes + table.starts[w], table.starts[w + 1] - table.starts[w]
        slot_of(table, word, length)[0] = WordSlot(head_of(word, length), length, w + 1)
    return 0


cdef int32_t append_word(WordTable* table, WordSlot* slot, const uint8_t* word, Py_ssize_t length,
                         uint8_t kind) except -1 nogil:
    cdef Py_ssize_t start = table.starts[table.size]
    if start + length + SLACK > table.byte_capacity:
        table.bytes = <uint8_t*>resized(table.bytes, 2 * (start + length + SLACK))
        table.byte_capacity = 2 * (start + length + SLACK)
    memcpy(table.bytes + start, word, length)
    memset(table.bytes + start + length, 0, SLACK)
    table.kinds[table.size] = kind
    table.size += 1
    table.starts[table.size] = start + length
    slot[0] = WordSlot(head_of(word, length), length, table.size)
    if <size_t>table.size * 2 > table.mask:
        resize_words(table, 2 * (table.mask + 1))
    return table.size - 1


cdef inline int32_t number_word(WordTable* table, const uint8_t* word, Py_ssize_t length,
                                uint8_t kind) except -1 nogil:
    """The word's number. A new word gets the next one, and this kind."""
    cdef WordSlot* slot = slot_of(table, word, length)
    return slot.entry - 1 if slot.entry else append_word(table, slot, word, length, kind)


cdef int reserve_words(WordTable* table, Py_ssize_t n_words) except -1 nogil:
    cdef size_t n_slots = table.mask + 1
    while n_slots <= <size_t>n_words * 2:
        n_slots *= 2
    return resize_words(table, n_slots) if n_slots > table.mask + 1 else 0


cdef struct Spelling:
    const uint8_t* bytes
    Py_ssize_t length
    int64_t number


cdef inline Spelling spelling_of(const WordTable* table, int64_t w) noexcept nogil:
    return Spelling(table.bytes + table.starts[w], table.starts[w + 1] - table.starts[w], w)


cdef int compare_spellings(const void* first, const void* second) noexcept nogil:
    cdef const Spelling* a = <const Spelling*>first
    cdef const Spelling* b = <const Spelling*>second
    cdef int order = memcmp(a.bytes, b.bytes, min(a.length, b.length))
    return order if order else (a.length > b.length) - (a.length < b.length)


@cython.final
cdef class Words:
    """Distinct words, numbered in the order of their first appearance."""
    cdef WordTable table

    def __cinit__(self):
        resize_words(&self.table, 64)
        self.table.starts[0] = 0

    def __init__(self, words=(), kinds=None):
        for i, word in enumerate(words):
            self.add_word(word, WORD if kinds is None else kinds[i])

    def __dealloc__(self):
        PyMem_RawFree(self.table.slots)
        PyMem_RawFree(self.table.starts)
        PyMem_RawFree(self.table.kinds)
        PyMem_RawFree(self.table.bytes)

    def __len__(self):
        return self.table.size

    def __reduce__(self):
        return Words, (self.tolist(), self.kinds())

    cdef int32_t add_word(self, word, uint8_t kind) except -1:
        cdef bytes padded = str.encode(word, "utf-8", "surrogatepass") + b"\0" * SLACK
        return number_word(&self.table, padded, len(padded) - SLACK, kind)

    cdef str word(self, Py_ssize_t w):
        if not 0 <= w < self.table.size:
            raise IndexError(f"There is no word number {w}.")
        cdef const int64_t* start = self.table.starts + w
        return PyUnicode_DecodeUTF8(<char*>self.table.bytes + start[0], start[1] - start[0],
                                    "surrogatepass")

    cdef const int64_t[::1] checked(self, numbers):
        numbers = np.ascontiguousarray(numbers, np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < self.table.size:
            raise IndexError("A word's number is out of range.")
        return numbers

    def add(self, words):
        """Add the strings that are new, and return the number of each."""
        return np.array([self.add_word(word, WORD) for word in words], np.int32)

    def take(self, numbers):
        """The words with these numbers, as a set of their own."""
        cdef const int64_t[::1] chosen = self.checked(numbers)
        cdef Words result = Words()
        cdef Spelling word
        cdef Py_ssize_t i
        reserve_words(&result.table, chosen.shape[0])
        for i in range(chosen.shape[0]):
            word = spelling_of(&self.table, chosen[i])
            number_word(&result.table, word.bytes, word.length, self.table.kinds[word.number])
        return result

    def joined(self, Words other not None, firsts, seconds):
        """The phrases of word firsts[i] here, a space, and the other's word seconds[i]."""
        cdef const int64_t[::1] own = self.checked(firsts), others = other.checked(seconds)
        cdef Words result = Words()
        cdef Spelling a, b
        cdef uint8_t[::1] phrase = np.zeros(64, np.uint8)
        cdef Py_ssize_t i
        reserve_words(&result.table, own.shape[0])
        for i in range(min(own.shape[0], others.shape[0])):
            a, b = spelling_of(&self.table, own[i]), spelling_of(&other.table, others[i])
            if a.length + 1 + b.length + SLACK > phrase.shape[0]:
                phrase = np.zeros(2 * (a.length + b.length + SLACK), np.uint8)
            memcpy(&phrase[0], a.bytes, a.length)
            phrase[a.length] = c" "
            memcpy(&phrase[a.length + 1], b.bytes, b.length)
            number_word(&result.table, &phrase[0], a.length + 1 + b.length, WORD)
        return result

    def alphabetical(self, numbers):
        """These numbers, in the order in which Python sorts their words."""
        cdef const int64_t[::1] chosen = self.checked(numbers)
        cdef Py_ssize_t i, first = 0, n = chosen.shape[0]
        cdef uint64_t[::1] heads = np.empty(n, np.uint64)
        cdef Spelling word
        for i in range(n):
            word = spelling_of(&self.table, chosen[i])
            heads[i] = reverse_bytes(head_of(word.bytes, word.length))
        # NumPy sorts by the first eight bytes, which leaves few ties to compare in full.
        result = np.argsort(heads).astype(np.int64)
        cdef int64_t[::1] order = result
        cdef Spelling* words = <Spelling*>zeros(n, sizeof(Spelling))
        for i in range(n):
            words[i] = spelling_of(&self.table, chosen[order[i]])
            if i + 1 == n or heads[order[i + 1]] != heads[order[i]]:
                if i > first:
                    qsort(words + first, i + 1 - first, sizeof(Spelling), compare_spellings)
                first = i + 1
        for i in range(n):
            order[i] = words[i].number
        PyMem_RawFree(words)
        return result

    def tolist(self, numbers=None):
        """The words with these numbers, or all of them, as strings."""
        cdef Py_ssize_t w
        if numbers is None:
            return [self.word(w) for w in range(self.table.size)]
        return [self.word(w) for w in np.asarray(numbers).tolist()]

    def kinds(self):
        """Each word's kind."""
        return np.frombuffer(bytearray(self.table.kinds[:self.table.size]), np.uint8)

    def find(self, Words other not None):
        """The number here of each of the other's words, or -1."""
        result = np.empty(other.table.size, np.int32)
        cdef int32_t[::1] numbers = result
        cdef const int64_t* starts = other.table.starts
        cdef Py_ssize_t w
        with nogil:
            for w in range(other.table.size):
                numbers[w] = <int32_t>slot_of(&self.table, other.table.bytes + starts[w],
                                              starts[w + 1] - starts[w]).entry - 1
        return result

    def absorb(self, Words other not None, fold=None):
        """Add the other's words, and return the number here of each.

        `fold` normalises the words that a `Scanner` could not.
        """
        if other is self:
            raise ValueError("Words cannot absorb themselves.")
        result = np.empty(other.table.size, np.int32)
        cdef int32_t[::1] numbers = result
        cdef const int64_t* starts = other.table.starts
        cdef Py_ssize_t w
        cdef uint8_t kind
        reserve_words(&self.table, other.table.size)
        for w in range(other.table.size):
            kind = other.table.kinds[w]
            if kind & UNFOLDED:
                numbers[w] = self.add_word(fold(other.word(w)), kind - UNFOLDED)
            else:
                numbers[w] = number_word(&self.table, other.table.bytes + starts[w],
                                         starts[w + 1] - starts[w], kind)
        return result
