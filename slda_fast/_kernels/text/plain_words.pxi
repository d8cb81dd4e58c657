# A short cut through `rules.pxi` for the common case: words of ASCII letters and digits that
# nothing joins to what follows. Bit masks find them, so few branches depend on the text.

cdef extern from "ascii.h" nogil:
    enum: BLOCK

    ctypedef struct Classes:
        uint64_t word, blank, stop, joiner, unusual, foreign

    Classes classify_block(const uint8_t* block, uint8_t* lowered)

# A block's last character has none after it to decide by.
cdef uint64_t LAST_IN_BLOCK = <uint64_t>1 << (BLOCK - 1)


cdef struct Block:
    # Some characters of a text, with a bit for each in each mask.
    Py_ssize_t start, end  # it serves the words that start between these
    uint64_t word, stop
    uint64_t hard_ends  # what follows a word and may join it to more
    uint64_t other_tokens  # what may start a token that is no plain word
    Py_ssize_t hard_word  # where a word was last found not to be plain
    uint8_t lowered[BLOCK]


cdef inline uint64_t bits_below(int position) noexcept nogil:
    return (<uint64_t>1 << position) - 1


cdef inline void read_block(Block* block, const Char* text, Py_ssize_t start, Py_ssize_t n,
                            bint punctuation) noexcept nogil:
    """Classify the characters from `start` of a text of n, as if spaces followed its end."""
    cdef const uint8_t* characters = block.lowered
    cdef Py_ssize_t i
    if Char is uint8_t and n - start >= BLOCK:
        characters = <const uint8_t*>(text + start)
    else:
        memset(block.lowered, c" ", BLOCK)
        for i in range(min(n - start, <Py_ssize_t>BLOCK)):
            block.lowered[i] = text[start + i] if text[start + i] < 128 else 128
    cdef Classes found = classify_block(characters, block.lowered)
    block.start, block.end = start, start + BLOCK - 1
    block.word, block.stop = found.word, found.stop
    block.hard_ends = found.foreign | found.unusual | found.joiner & ~(found.blank >> 1)
    block.other_tokens = ~(found.word | found.blank) if punctuation else found.foreign


cdef inline Py_ssize_t scan_plain_words(Output* out, Block* block, Py_ssize_t i,
                                        uint8_t* link) except -1 nogil:
    """Record the block's plain words from the one at i, up to anything else.

    Returns where the next token may start, and updates its link.
    """
    cdef int start = i - block.start
    cdef uint64_t ahead = ~bits_below(start), word = block.word & ahead
    cdef uint64_t firsts = word & ~(word << 1), afters = ~word & word << 1
    cdef uint64_t hard_ends = afters & block.hard_ends, other_tokens = block.other_tokens & ahead
    cdef int limit = lowest_bit(hard_ends | other_tokens << 1 | LAST_IN_BLOCK)
    afters &= bits_below(limit)
    # The sum carries each stop through its gap, to the first letter of the next word.
    cdef uint64_t linked = ~(~word + (block.stop & ahead))

    # Locals stay in registers, since no byte written can alias them.
    cdef uint8_t* letters = out.letters + out.n_letters
    cdef Output own = out[0]
    cdef int end = start
    memcpy(letters, block.lowered, BLOCK)
    while afters:
        start, end = lowest_bit(firsts), lowest_bit(afters)
        enqueue(&own, letters + start, end - start, NUMBER if letters[start] <= c"9" else WORD)
        record(&own, block.start + start, block.start + end, linked >> start & 1)
        firsts &= firsts - 1
        afters &= afters - 1
    if own.n_tokens > out.n_tokens:
        out.links[out.n_tokens], link[0] = link[0], 1
    out.n_queued, out.n_tokens = own.n_queued, own.n_tokens
    keep_letters(out, end)

    start = lowest_bit(firsts | other_tokens | LAST_IN_BLOCK)
    link[0] *= (block.stop & bits_below(start)) >> end == 0
    if hard_ends >> limit & 1 or start == 0:
        block.hard_word = block.start + lowest_bit(firsts)
    elif limit == BLOCK - 1:
        block.end = 0
    return block.start + start
