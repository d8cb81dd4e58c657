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
    WordSlot* slots  # open addressing, at most 3/4 full; NULL until a word is looked up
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


# By a word's length: the masks of its bytes in a slot's head, and of those in its tag.
cdef uint64_t[12] HEAD_BYTES = [(1 << 8 * min(n_bytes, 8)) - 1 for n_bytes in tuple(range(12))]
cdef uint32_t[12] TAG_BYTES = [(1 << 8 * max(n_bytes - 8, 0)) - 1 for n_bytes in tuple(range(12))]


cdef inline uint64_t head_of(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    return load_eight(word) & HEAD_BYTES[min(length, 8)]


cdef inline uint64_t stir(uint64_t value) noexcept nogil:
    """Fibonacci hashing, with the product's best bits moved to the bottom."""
    return reverse_bytes(value * 0x9E3779B97F4A7C15ULL)


cdef inline Spelling spelling(const uint8_t* word, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i, in_slot = min(length, <Py_ssize_t>IN_SLOT)
    cdef uint64_t head = load_eight(word) & HEAD_BYTES[in_slot]
    cdef uint32_t tag = (load_eight(word + 8) & TAG_BYTES[in_slot]) << 8 | in_slot
    cdef uint64_t value = stir(stir(head ^ TABLE_SEED) ^ tag)
    if length > IN_SLOT:
        for i in range(IN_SLOT, length, 8):
            value = stir(value ^ head_of(word + i, length - i))
        tag += min(length, 255) - IN_SLOT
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
    while 3 * n_slots <= 4 * <size_t>max(n_words, table.size):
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


cdef int reserve_words(WordTable* table, Py_ssize_t n_words, Py_ssize_t n_bytes) except -1 nogil:
    """See that there is room for the spellings of so many words, of so many bytes in all."""
    if n_words > MOST_ENTRIES:
        out_of_memory()
    if n_words > table.capacity:
        table.starts = <int64_t*>resized(table.starts, (n_words + 1) * sizeof(int64_t))
        table.kinds = <uint8_t*>resized(table.kinds, n_words)
        table.capacity = n_words
    if n_bytes + SLACK > table.byte_capacity:
        table.bytes = <uint8_t*>resized(table.bytes, n_bytes + SLACK)
        table.byte_capacity = n_bytes + SLACK
    return 0


cdef inline uint8_t* append_word(WordTable* table, Py_ssize_t length,
                                 uint8_t kind) except NULL nogil:
    """Give a word the next number, but no slot. Returns the place to which to copy it."""
    cdef Py_ssize_t start = table.starts[table.size]
    if table.size == table.capacity or start + length + SLACK > table.byte_capacity:
        reserve_words(table, 2 * table.size + 64, 2 * (start + length))
    table.kinds[table.size] = kind
    table.size += 1
    table.starts[table.size] = start + length
    memset(table.bytes + start + length, 0, SLACK)
    return table.bytes + start


cdef inline int copy_word(WordTable* table, const WordTable* source, Py_ssize_t w) except -1 nogil:
    cdef Py_ssize_t length = length_of(source, w)
    cdef uint8_t* to = append_word(table, length, source.kinds[w])
    if length <= SLACK:  # a copy of a fixed size needs no call
        memcpy(to, source.bytes + source.starts[w], SLACK)
    else:
        memcpy(to, source.bytes + source.starts[w], length)
    return 0


cdef int32_t insert_word(WordTable* table, WordSlot* slot, const Spelling* word,
                         uint8_t kind) except -1 nogil:
    memcpy(append_word(table, word.length, kind), word.bytes, word.length)
    slot[0] = WordSlot(word.head, word.tag, table.size)
    if 4 * <size_t>table.size >= 3 * (table.mask + 1):
        # Small tables grow fourfold, since most soon outgrow a doubling.
        make_slots(table, table.size * (2 if table.size < 50_000 else 1))
    return table.size - 1


cdef inline int32_t number_word(WordTable* table, const Spelling* word,
                                uint8_t kind) except -1 nogil:
    """The word's number. A new word gets the next one, and this kind. The table must have slots."""
    cdef WordSlot* slot = slot_of(table, word)
    return <int32_t>slot.entry - 1 if slot.entry else insert_word(table, slot, word, kind)
