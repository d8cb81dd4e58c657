# A hash table that numbers words, which it keeps as UTF-8.

cdef enum:
    # The kinds of word, as in `_text.tokens.Kind`.
    WORD, NUMBER, SYMBOL, CHARACTER, RUN, PUNCTUATION
    # Words are read eight bytes at a time, so every buffer has this many spare bytes at its end.
    SLACK = 16
    IN_SLOT = 11  # a word of up to this many bytes is compared without leaving its slot


cdef struct WordSlot:
    uint64_t head  # the first eight bytes, padded with zeros
    uint32_t tag  # the next three, and the length up to 255
    uint32_t entry  # the word's number plus 1, or 0 in an empty slot


cdef struct WordTable:
    WordSlot* slots  # open addressing, at most half full; NULL until a word is looked up
    size_t mask
    Py_ssize_t size, capacity
    int64_t* starts  # word w is bytes[starts[w]:starts[w + 1]]
    uint8_t* kinds
    uint8_t* bytes
    Py_ssize_t byte_capacity


cdef struct Spelling:
    const uint8_t* bytes
    Py_ssize_t length
    uint64_t head, hash
    uint32_t tag


cdef uint64_t[9] LOW_BYTES = [(1 << 8 * n_bytes) - 1 for n_bytes in tuple(range(9))]


cdef inline uint64_t head_of(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    return load_eight(word) & LOW_BYTES[min(length, 8)]


cdef inline uint64_t stir(uint64_t value) noexcept nogil:
    """Fibonacci hashing, with the product's best bits moved to the bottom."""
    return reverse_bytes(value * 0x9E3779B97F4A7C15ULL)


cdef inline Spelling spelling(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    cdef uint64_t head = head_of(word, length)
    cdef uint32_t tag = head_of(word + 8, max(0, min(length - 8, 3))) << 8 | min(length, 255)
    cdef uint64_t value = stir(stir(head ^ TABLE_SEED) ^ tag)
    cdef Py_ssize_t i
    for i in range(IN_SLOT, length, 8):
        value = stir(value ^ head_of(word + i, length - i))
    return Spelling(word, length, head, value, tag)


cdef inline Py_ssize_t length_of(const WordTable* table, Py_ssize_t w) noexcept nogil:
    return table.starts[w + 1] - table.starts[w]


cdef inline Spelling spelling_of(const WordTable* table, Py_ssize_t w) noexcept nogil:
    return spelling(table.bytes + table.starts[w], length_of(table, w))


cdef inline WordSlot* slot_of(const WordTable* table, const Spelling* word) noexcept nogil:
    """The slot that holds the word, or else the empty one where it belongs."""
    cdef size_t i = word.hash
    cdef WordSlot* slot
    while True:
        slot = table.slots + (i & table.mask)
        if slot.entry == 0 or slot.head == word.head and slot.tag == word.tag and (
                word.length <= IN_SLOT
                or length_of(table, slot.entry - 1) == word.length
                and memcmp(table.bytes + table.starts[slot.entry - 1], word.bytes,
                           word.length) == 0):
            return slot
        i += 1


cdef inline void prefetch_word(const WordTable* table, const WordTable* source,
                               Py_ssize_t w) noexcept nogil:
    """Start to fetch the slot in `table` of the source's word w, if it has so many."""
    if w < source.size:
        prefetch(table.slots + (spelling_of(source, w).hash & table.mask))


cdef int make_slots(WordTable* table, Py_ssize_t n_words) except -1 nogil:
    """See that the table has slots, and enough for so many words."""
    cdef size_t n_slots = 64
    while n_slots <= 2 * <size_t>max(n_words, table.size):
        n_slots *= 2
    if table.slots != NULL and n_slots <= table.mask + 1:
        return 0
    cdef WordSlot* slots = <WordSlot*>empty_slots(n_slots, sizeof(WordSlot))
    free(table.slots)
    table.slots, table.mask = slots, n_slots - 1
    cdef Py_ssize_t w
    cdef Spelling word
    for w in range(table.size):
        prefetch_word(table, table, w + LOOK_AHEAD)
        word = spelling_of(table, w)
        slot_of(table, &word)[0] = WordSlot(word.head, word.tag, w + 1)
    return 0


cdef inline uint8_t* append_word(WordTable* table, Py_ssize_t length,
                                 uint8_t kind) except NULL nogil:
    """Give a word the next number, but no slot. Returns the place to which to copy it."""
    cdef Py_ssize_t start = table.starts[table.size]
    if table.size == table.capacity:
        if table.size > MOST_ENTRIES // 2:
            out_of_memory()
        table.starts = <int64_t*>resized(table.starts, (2 * table.size + 65) * sizeof(int64_t))
        table.kinds = <uint8_t*>resized(table.kinds, 2 * table.size + 64)
        table.capacity = 2 * table.size + 64
    if start + length + SLACK > table.byte_capacity:
        table.bytes = <uint8_t*>resized(table.bytes, 2 * (start + length + SLACK))
        table.byte_capacity = 2 * (start + length + SLACK)
    table.kinds[table.size] = kind
    table.size += 1
    table.starts[table.size] = start + length
    memset(table.bytes + start + length, 0, SLACK)
    return table.bytes + start


cdef int32_t insert_word(WordTable* table, WordSlot* slot, const Spelling* word,
                         uint8_t kind) except -1 nogil:
    memcpy(append_word(table, word.length, kind), word.bytes, word.length)
    slot[0] = WordSlot(word.head, word.tag, table.size)
    if 2 * <size_t>table.size > table.mask:
        # Small tables grow fourfold, since most soon outgrow a doubling.
        make_slots(table, table.size * (2 if table.size < 50_000 else 1))
    return table.size - 1


cdef inline int32_t number_word(WordTable* table, const Spelling* word,
                                uint8_t kind) except -1 nogil:
    """The word's number. A new word gets the next one, and this kind. The table must have slots."""
    cdef WordSlot* slot = slot_of(table, word)
    return <int32_t>slot.entry - 1 if slot.entry else insert_word(table, slot, word, kind)
