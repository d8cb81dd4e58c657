# A quick search for the texts in which `_markup.without_markup` might find something.


cdef inline bint is_in_name(uint32_t code) noexcept nogil:
    return c"a" <= (code | 32) <= c"z" or c"0" <= code <= c":"


cdef bint may_open_markup(const Char* text, Py_ssize_t i, Py_ssize_t n) noexcept nogil:
    """Whether the <, & or escape character at i may start a tag, an entity or a colour."""
    cdef Py_ssize_t end = i + 1
    while end < n and is_in_name(text[end]):
        end += 1
    if end == n:
        return False
    cdef uint32_t after = text[end]
    if text[i] == c"&":
        return after == c";" if end > i + 1 else after == c"#"
    if text[i] == c"<":
        if end > i + 1:
            return after <= c" " or after == c"/" or after == c">"
        return after == c"/" or after == c"!" or after == c"?"
    return after == c"["


cdef bint may_have_markup(const Char* text, Py_ssize_t n) noexcept nogil:
    cdef const uint8_t* found
    cdef Py_ssize_t i
    cdef const char* openers = b"<&\x1b"
    cdef int k, opener
    for k in range(3):
        opener = openers[k]
        # The C library's search is fastest. In a wide text it also stops at parts of characters.
        i = 0
        while i < n:
            found = <const uint8_t*>memchr(text + i, opener, (n - i) * sizeof(Char))
            if found == NULL:
                break
            i = (found - <const uint8_t*>text) // <Py_ssize_t>sizeof(Char)
            if <int>text[i] == opener and may_open_markup(text, i, n):
                return True
            i += 1
    return False


def find_markup(texts):
    """The numbers of the texts that may have markup. A segmented text has none."""
    cdef TextViews views = TextViews(texts)
    result = bytearray(views.size)
    cdef char* found = result
    cdef const Text* text
    cdef Py_ssize_t d
    with nogil:
        for d in range(views.size):
            text = views.texts + d
            if text.is_segmented:
                continue
            if text.width == 1:
                found[d] = may_have_markup(<uint8_t*>text.characters, text.length)
            elif text.width == 2:
                found[d] = may_have_markup(<uint16_t*>text.characters, text.length)
            else:
                found[d] = may_have_markup(<uint32_t*>text.characters, text.length)
    return [d for d in range(views.size) if found[d]]
