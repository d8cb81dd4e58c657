# A short cut through `rules.pxi` for the common case: words of ASCII letters and digits that
# nothing joins to what follows. Bit masks find them, so few branches depend on the text.

cdef extern from "ascii.h" nogil:
    enum: BLOCK

    ctypedef struct Classes:
        uint64_t word, blank, stop, joiner, unusual, foreign

    Classes classify_block(const uint8_t* block, uint8_t* lowered)


cdef inline uint64_t bits_below(int position) noexcept nogil:
    return (<uint64_t>1 << position) - 1


cdef inline Classes read_block(const Char* text, Py_ssize_t n, uint8_t* lowered) noexcept nogil:
    """Classify the first characters of a text of n, as if spaces followed its end."""
    cdef Py_ssize_t i
    if n < BLOCK:
        memset(lowered, c" ", BLOCK)
    elif Char is uint8_t:
        return classify_block(<const uint8_t*>text, lowered)
    for i in range(min(n, <Py_ssize_t>BLOCK)):
        lowered[i] = text[i] if text[i] < 128 else 128
    return classify_block(lowered, lowered)


cdef inline Py_ssize_t scan_plain_words(Output* out, const Char* text, Py_ssize_t i, Py_ssize_t n,
                                        uint8_t link, Py_ssize_t* hard_word) except -1 nogil:
    """Record the plain words of the block that starts with the word at i, up to anything else.

    Returns the end of the last, or i. If they stop at a word that is not plain, its start goes
    into `hard_word`.
    """
    cdef uint8_t* lowered = out.letters + out.n_letters
    cdef Classes found = read_block(text + i, n - i, lowered)
    cdef uint64_t firsts = found.word & ~(found.word << 1), afters = ~found.word & found.word << 1
    cdef uint64_t hard_ends = afters & (found.foreign | found.unusual
                                        | found.joiner & ~(found.blank >> 1))
    cdef uint64_t other_tokens = ~(found.word | found.blank) if out.punctuation else found.foreign
    # The block's last character has none after it to decide by.
    cdef int limit = lowest_bit(hard_ends | other_tokens << 1 | <uint64_t>1 << (BLOCK - 1))
    afters &= bits_below(limit)

    cdef int start, end = 0
    cdef Output own = out[0]  # a copy stays in registers, since no byte written can alias it
    while afters:
        start = lowest_bit(firsts)
        link *= (found.stop & bits_below(start)) >> end == 0
        end = lowest_bit(afters)
        enqueue(&own, lowered + start, end - start, NUMBER if lowered[start] <= c"9" else WORD)
        record(&own, i + start, i + end, link)
        firsts &= firsts - 1
        afters &= afters - 1
        link = 1
    out.n_queued, out.n_tokens = own.n_queued, own.n_tokens
    keep_letters(out, end)
    if firsts and hard_ends >> limit & 1:
        hard_word[0] = i + lowest_bit(firsts)
    return i + end
