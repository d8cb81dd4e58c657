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
    # Tokens wait in a queue, so that their slots are fetched from memory together. It is emptied
    # once it has this many, so it needs room for one block's more.
    QUEUED_TOKENS = 96
    QUEUE_ROOM = QUEUED_TOKENS + 32
    QUEUED_BYTES = 2048


class Segmented(str):
    """A text whose tokens are already chosen, and have a space between them."""


cdef struct Text:
    const void* characters
    Py_ssize_t length
    int width
    bint is_segmented


cdef struct Queued:
    const uint8_t* letters
    Py_ssize_t length, token
    uint8_t kind


cdef struct Output:
    const uint32_t* table  # in: an entry for each code point
    WordTable* words
    WordTable* unfolded  # the words that only Python can normalise, as they were written
    int32_t* folded_numbers  # the number in `words` of each of those
    void* scanner
    Queued* queue
    Py_ssize_t n_queued
    uint8_t* letters  # scratch: the queue's spellings, and room for any one word after them
    Py_ssize_t n_letters
    Py_ssize_t n_tokens
    int32_t* numbers  # out, for each token
    uint8_t* links  # out, for each token
    int64_t* spans  # out, two for each token, or NULL
    bint punctuation  # in: whether it makes tokens
    int rules  # in: their version


cdef inline void record(Output* out, Py_ssize_t start, Py_ssize_t stop,
                        uint8_t link) noexcept nogil:
    """Add a token, all but its number."""
    cdef Py_ssize_t n = out.n_tokens
    out.n_tokens = n + 1
    if out.spans != NULL:
        out.spans[2 * n], out.spans[2 * n + 1] = start, stop
    out.links[n] = link


cdef inline void enqueue(Output* out, const uint8_t* word, Py_ssize_t length,
                         uint8_t kind) noexcept nogil:
    """Queue the word of the token that is recorded next."""
    out.queue[out.n_queued] = Queued(word, length, out.n_tokens, kind)
    out.n_queued += 1


cdef int empty_queue(Output* out) except -1 nogil:
    cdef Spelling words[QUEUE_ROOM]
    cdef WordTable* table = out.words
    cdef const Queued* queue = out.queue
    cdef Py_ssize_t i, n = out.n_queued
    for i in range(n):
        words[i] = spelling(queue[i].letters, queue[i].length)
        prefetch(table.slots + (words[i].hash & table.mask))
    for i in range(n):
        out.numbers[queue[i].token] = number_word(table, &words[i], queue[i].kind)
    out.n_queued = out.n_letters = 0
    return 0


cdef inline int keep_letters(Output* out, Py_ssize_t n_bytes) except -1 nogil:
    """Note that the newest of the queue use so many more bytes, and make room for the next."""
    out.n_letters += n_bytes
    if out.n_queued >= QUEUED_TOKENS or out.n_letters >= QUEUED_BYTES:
        empty_queue(out)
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


cdef int32_t number_unfolded(Output* out, const Char* text, Py_ssize_t start, Py_ssize_t stop,
                             uint8_t kind) except -1 nogil:
    """Python normalises each such spelling once."""
    cdef uint8_t* letters = out.letters + out.n_letters
    cdef uint8_t* end = letters
    cdef Py_ssize_t i, n_known = out.unfolded.size
    for i in range(start, stop):
        end = put_utf8(end, text[i])
    cdef Spelling word = spelling(letters, end - letters)
    cdef int32_t number = number_word(out.unfolded, &word, kind)
    if number == n_known:
        empty_queue(out)  # whose new words come first
        with gil:
            out.folded_numbers = (<Scanner>out.scanner).fold_newest(kind)
    return out.folded_numbers[number]


cdef int emit(Output* out, const Char* text, Py_ssize_t start, Py_ssize_t stop, uint8_t kind,
              uint8_t link) except -1 nogil:
    """Record text[start:stop] in its normal form."""
    cdef uint8_t* letters = out.letters + out.n_letters
    cdef uint8_t* end = letters
    cdef const uint32_t* table = out.table
    cdef uint32_t folded
    cdef Py_ssize_t i
    for i in range(start, stop):
        folded = table[text[i]] >> CLASS_BITS
        if folded == 0:
            out.numbers[out.n_tokens] = number_unfolded(out, text, start, stop, kind)
            record(out, start, stop, link)
            return 0
        end = put_utf8(end, folded)
    enqueue(out, letters, end - letters, kind)
    record(out, start, stop, link)
    return keep_letters(out, end - letters)


@cython.final
cdef class TextViews:
    """Pointers into some strings, valid while this lives."""
    cdef tuple strings  # no other thread can drop a string from this
    cdef Text* texts
    cdef Py_ssize_t size

    def __cinit__(self, strings):
        self.strings = tuple(strings)
        self.size = len(self.strings)
        self.texts = <Text*>zeros(self.size, sizeof(Text))
        cdef Py_ssize_t d, length
        for d in range(self.size):
            text = self.strings[d]
            length = PyUnicode_GetLength(text)  # which refuses anything but a string
            self.texts[d] = Text(PyUnicode_DATA(text), length, PyUnicode_KIND(text),
                                 type(text) is not str and isinstance(text, Segmented))

    def __dealloc__(self):
        PyMem_RawFree(self.texts)


def text_lengths(strings):
    """The number of characters in each."""
    cdef TextViews views = TextViews(strings)
    result = np.empty(views.size, np.int64)
    cdef int64_t[::1] lengths = result
    cdef Py_ssize_t d
    for d in range(views.size):
        lengths[d] = views.texts[d].length
    return result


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
    called to fill in any others that a batch needs. `fold(word, rules)` gives a normal form. The
    buffers start with room for `expected_tokens`. After an error or `finish`, the scanner is not
    to be used again.
    """
    cdef readonly Words words
    cdef Words unfolded
    cdef int32_t* folded_numbers
    cdef const uint32_t[::1] table
    cdef object classify, fold
    cdef bint punctuation
    cdef int rules
    cdef object numbers, links, starts
    cdef Py_ssize_t n_tokens
    cdef readonly Py_ssize_t n_texts

    def __cinit__(self, const uint32_t[::1] table not None, classify, fold, bint punctuation,
                  int rules, Py_ssize_t expected_tokens=0):
        if table.shape[0] != 0x110000:
            raise ValueError("The table must have an entry for each code point.")
        self.table, self.classify, self.fold, self.punctuation = table, classify, fold, punctuation
        self.rules, self.words, self.unfolded = rules, Words(), Words()
        self.numbers, self.links = empty(expected_tokens, INT32), empty(expected_tokens, UINT8)
        self.starts = empty(2, INT64)
        (<int64_t*>address(self.starts))[0] = 0
        make_slots(&self.words.table, 0)
        make_slots(&self.unfolded.table, 0)

    def __dealloc__(self):
        PyMem_RawFree(self.folded_numbers)

    cdef int32_t* fold_newest(self, uint8_t kind) except NULL:
        cdef Py_ssize_t w = self.unfolded.table.size - 1
        if w & (w - 1) == 0:  # it doubles at each power of 2
            self.folded_numbers = <int32_t*>resized(self.folded_numbers, 8 * w + 4)
        self.folded_numbers[w] = self.words.add_word(self.fold(self.unfolded.word(w), self.rules),
                                                     kind)
        return self.folded_numbers

    def scan(self, texts, bint with_spans=False):
        """Add these texts' tokens. Returns a row with the start and end of each, if asked."""
        cdef TextViews views = TextViews(texts)
        self.complete_table(views.texts, views.size)
        return self.scan_views(views.texts, views.size, with_spans)

    def finish(self):
        """Each token's word and link, and where each text's tokens start and the last end."""
        numbers, links, self.numbers, self.links = self.numbers, self.links, None, None
        return (shortened(numbers, self.n_tokens), shortened(links, self.n_tokens),
                shortened(self.starts, self.n_texts + 1))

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
        cdef Py_ssize_t d, most_tokens = 1, longest = 0
        for d in range(n_texts):
            # A character of an unspaced script, which is never one byte wide, starts two tokens.
            most_tokens += texts[d].length * min(texts[d].width, 2)
            longest = max(longest, texts[d].length)
        self.numbers = with_room(self.numbers, self.n_tokens, most_tokens)
        self.links = with_room(self.links, self.n_tokens, most_tokens)
        self.starts = with_room(self.starts, self.n_texts + 1, n_texts)
        cdef int64_t* ends = <int64_t*>address(self.starts) + self.n_texts + 1
        cdef Queued queue[QUEUE_ROOM]
        cdef Output out = Output(&self.table[0], &self.words.table, &self.unfolded.table,
                                 self.folded_numbers, <void*>self, &queue[0], 0, NULL, 0, 0,
                                 <int32_t*>address(self.numbers) + self.n_tokens,
                                 <uint8_t*>address(self.links) + self.n_tokens, NULL,
                                 self.punctuation, self.rules)
        if with_spans:
            spans = empty(2 * most_tokens, INT64)
            out.spans = <int64_t*>address(spans)
        out.letters = <uint8_t*>zeros(QUEUED_BYTES + 4 * longest + BLOCK + SLACK, 1)
        try:
            with nogil:
                for d in range(n_texts):
                    if texts[d].width == 1:
                        scan_text(&out, <uint8_t*>texts[d].characters, texts + d)
                    elif texts[d].width == 2:
                        scan_text(&out, <uint16_t*>texts[d].characters, texts + d)
                    else:
                        scan_text(&out, <uint32_t*>texts[d].characters, texts + d)
                    ends[d] = self.n_tokens + out.n_tokens
                empty_queue(&out)
        finally:
            PyMem_RawFree(out.letters)
        self.n_tokens += out.n_tokens
        self.n_texts += n_texts
        return shortened(spans, 2 * out.n_tokens).reshape(-1, 2) if with_spans else None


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
