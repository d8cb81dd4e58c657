# Reads Python's strings in place, and records the tokens that `rules.pxi` finds in them.

cdef extern from "Python.h":
    int PyUnicode_KIND(object text)  # the bytes in a character: 1, 2 or 4
    void* PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GetLength(object text) except -1

ctypedef fused Char:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    # The classes of character, as in `_text.characters.Class`.
    UNKNOWN, LETTER, DIGIT, MARK, UNSPACED, EMOJI, APOSTROPHE, SIGN, STOP_SIGN, SPACE, STOP
    # An entry of the character table has the class in its lowest byte. Above that is the character
    # in its normal form, or 0 if that depends on its neighbours or is not one character.
    CLASS_BITS = 8


class Segmented(str):
    """A text whose tokens are already chosen, and have a space between them."""


cdef struct Text:
    const void* characters
    Py_ssize_t length
    int width
    bint is_segmented


cdef struct Output:
    const uint32_t* table  # in: an entry for each code point
    WordTable* words
    uint8_t* spelling  # scratch: the word being looked up
    Py_ssize_t n_tokens
    int32_t* numbers  # out, for each token
    uint8_t* links  # out, for each token
    int64_t* spans  # out, two for each token, or NULL
    bint punctuation  # in: whether it makes tokens


cdef inline int record(Output* out, int32_t number, Py_ssize_t start, Py_ssize_t stop,
                       uint8_t link) noexcept nogil:
    cdef Py_ssize_t n = out.n_tokens
    out.n_tokens = n + 1
    if out.spans != NULL:
        out.spans[2 * n], out.spans[2 * n + 1] = start, stop
    out.numbers[n] = number
    out.links[n] = link
    return 0


cdef inline uint8_t* put_utf8(uint8_t* to, uint32_t code) noexcept nogil:
    if code < 0x80:
        to[0] = code
        return to + 1
    if code < 0x800:
        to[0], to[1] = 0xC0 | code >> 6, 0x80 | code & 63
        return to + 2
    if code < 0x10000:
        to[0], to[1], to[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
        return to + 3
    to[0], to[1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
    to[2], to[3] = 0x80 | code >> 6 & 63, 0x80 | code & 63
    return to + 4


cdef int emit(Output* out, const Char* text, Py_ssize_t start, Py_ssize_t stop, uint8_t kind,
              uint8_t link) except -1 nogil:
    """Record text[start:stop] in its normal form, or as it stands if only Python can give that."""
    cdef uint8_t* end = out.spelling
    cdef const uint32_t* table = out.table
    cdef uint32_t folded
    cdef Py_ssize_t i
    for i in range(start, stop):
        folded = table[text[i]] >> CLASS_BITS
        if folded == 0:
            kind |= UNFOLDED
            break
        end = put_utf8(end, folded)
    if kind & UNFOLDED:
        end = out.spelling
        for i in range(start, stop):
            end = put_utf8(end, text[i])
    return record(out, number_word(out.words, out.spelling, end - out.spelling, kind), start, stop,
                  link)


cdef Text view_text(text) except *:
    """Pointers into a string, valid while it lives."""
    cdef Py_ssize_t length = PyUnicode_GetLength(text)  # which refuses anything but a string
    return Text(PyUnicode_DATA(text), length, PyUnicode_KIND(text),
                type(text) is not str and isinstance(text, Segmented))


cdef void note_unknown(const Char* text, Py_ssize_t length, const uint32_t* table,
                       uint8_t* is_unknown) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(length):
        if table[text[i]] == UNKNOWN:
            is_unknown[text[i]] = 1


@cython.final
cdef class Scanner:
    """Finds the tokens of one batch of texts after another, for one thread.

    `table` has an entry for each code point. The first 256 must be filled in, and `classify` is
    called to fill in any others that a batch needs.
    """
    cdef readonly Words words
    cdef const uint32_t[::1] table
    cdef object classify
    cdef bint punctuation

    def __init__(self, const uint32_t[::1] table not None, classify, bint punctuation):
        if table.shape[0] != 0x110000:
            raise ValueError("The table must have an entry for each code point.")
        self.words, self.table, self.classify = Words(), table, classify
        self.punctuation = punctuation

    def scan(self, texts, bint with_spans=False):
        """Each token's word and link, the number of tokens in each text, and the spans or None."""
        cdef tuple held = tuple(texts)  # no other thread can drop a string from this
        cdef Py_ssize_t d, n_texts = len(held)
        cdef Text* views = <Text*>zeros(n_texts, sizeof(Text))
        try:
            for d in range(n_texts):
                views[d] = view_text(held[d])
            self.complete_table(views, n_texts)
            return self.scan_views(views, n_texts, with_spans)
        finally:
            PyMem_RawFree(views)

    cdef complete_table(self, const Text* texts, Py_ssize_t n_texts):
        cdef Py_ssize_t d
        cdef bint is_complete = True
        with nogil:
            for d in range(n_texts):
                is_complete = is_complete and not has_unknown(texts + d, &self.table[0])
        if is_complete:
            return
        unknown = np.zeros(self.table.shape[0], np.uint8)
        cdef uint8_t[::1] marks = unknown
        for d in range(n_texts):
            if texts[d].width == 2:
                note_unknown(<uint16_t*>texts[d].characters, texts[d].length, &self.table[0],
                             &marks[0])
            elif texts[d].width == 4:
                note_unknown(<uint32_t*>texts[d].characters, texts[d].length, &self.table[0],
                             &marks[0])
        self.classify(np.flatnonzero(unknown.view(bool)).tolist())

    cdef scan_views(self, const Text* texts, Py_ssize_t n_texts, bint with_spans):
        cdef Py_ssize_t d, before, most_tokens = 1, longest = 0
        for d in range(n_texts):
            # A character of an unspaced script, which is never one byte wide, starts two tokens.
            most_tokens += texts[d].length * min(texts[d].width, 2)
            longest = max(longest, texts[d].length)
        numbers, links = np.empty(most_tokens, np.int32), np.empty(most_tokens, np.uint8)
        spans = np.empty(2 * most_tokens if with_spans else 1, np.int64)
        lengths = np.empty(n_texts, np.int64)
        cdef int32_t[::1] numbers_view = numbers
        cdef uint8_t[::1] links_view = links, spelling = np.zeros(4 * longest + SLACK, np.uint8)
        cdef int64_t[::1] spans_view = spans, lengths_view = lengths
        cdef Output out = Output(&self.table[0], &self.words.table, &spelling[0], 0,
                                 &numbers_view[0], &links_view[0], NULL, self.punctuation)
        if with_spans:
            out.spans = &spans_view[0]
        with nogil:
            for d in range(n_texts):
                before = out.n_tokens
                if texts[d].width == 1:
                    scan_text(&out, <uint8_t*>texts[d].characters, texts + d)
                elif texts[d].width == 2:
                    scan_text(&out, <uint16_t*>texts[d].characters, texts + d)
                else:
                    scan_text(&out, <uint32_t*>texts[d].characters, texts + d)
                lengths_view[d] = out.n_tokens - before
        numbers_view, links_view, spans_view = None, None, None
        return (shortened(numbers, out.n_tokens), shortened(links, out.n_tokens), lengths,
                shortened(spans, 2 * out.n_tokens).reshape(-1, 2) if with_spans else None)


cdef bint has_unknown(const Text* text, const uint32_t* table) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint found = False
    if text.width == 2:
        for i in range(text.length):
            found |= table[(<uint16_t*>text.characters)[i]] == UNKNOWN
    elif text.width == 4:
        for i in range(text.length):
            found |= table[(<uint32_t*>text.characters)[i]] == UNKNOWN
    return found
