# Where tokens start and end, under versions 2 and 3 of the rules. Models are saved with their
# version's number, so a change of behaviour needs a new one. tests/text/twin.py says the same as a
# regular expression.
#
# A token's link is the distance back to its neighbour, or 0 if a stop or the text's start
# comes between them.


cdef inline uint8_t class_at(const Output* out, const Char* text, Py_ssize_t i,
                             Py_ssize_t n) noexcept nogil:
    return <uint8_t>out.table[text[i]] if i < n else STOP


cdef inline bint starts_word(uint8_t character_class) noexcept nogil:
    return character_class == LETTER or character_class == DIGIT


cdef inline bint continues_word(uint8_t character_class) noexcept nogil:
    return LETTER <= character_class <= MARK


cdef inline bint spells(const Char* text, Py_ssize_t i, Py_ssize_t n,
                        const char* wanted) noexcept nogil:
    """Whether the text has these ASCII characters at i, in either case."""
    while wanted[0]:
        if i >= n or wanted[0] != <int>text[i] | (32 if wanted[0] >= c"a" else 0):
            return False
        i += 1
        wanted += 1
    return True


cdef inline bint is_inner_sign(const Output* out, const Char* text, Py_ssize_t i,
                               Py_ssize_t n) noexcept nogil:
    """Whether the sign at i, which a letter follows, is part of the word's spelling."""
    cdef uint32_t sign = text[i], before = text[i - 1], after = text[i + 1]
    cdef bint is_apostrophe = class_at(out, text, i, n) == APOSTROPHE
    if 0x400 <= before <= 0x4FF:  # Ukrainian and Belarusian зв'язок
        return is_apostrophe and 0x400 <= after <= 0x4FF
    if 0x591 <= before <= 0x5EA:  # Hebrew דו״ח and ג׳ינס, however the marks are typed
        return 0x5D0 <= after <= 0x5EA and (is_apostrophe or sign == c'"' or sign == 0x201D
                                            or sign == 0x5F3 or sign == 0x5F4)
    if 0x531 <= before <= 0x587:  # Armenian puts ՛ ՜ and ՞ on the stressed vowel
        return 0x55B <= sign <= 0x55E and sign != 0x55D
    # Catalan col·legi
    return (before | 32 == c"l" and after | 32 == c"l"
            and (sign == 0xB7 or sign == 0x2022 or sign == 0x2027))


cdef Py_ssize_t end_of_word(const Output* out, const Char* text, Py_ssize_t start, Py_ssize_t i,
                            Py_ssize_t n) noexcept nogil:
    """The end of the word whose first letters, digits and marks are text[start:i]."""
    cdef uint8_t before, after
    while i < n:
        before, after = class_at(out, text, i - 1, n), class_at(out, text, i + 1, n)
        if not (text[i] == c"_" and starts_word(after)  # snake_case
                or (text[i] == c"." or text[i] == c",") and before == after == DIGIT  # 1,000.5
                or text[i] == c"-" and before == LETTER and after == DIGIT  # covid-19
                or after == LETTER and out.rules >= 3 and is_inner_sign(out, text, i, n)):
            break
        i += 2
        while continues_word(class_at(out, text, i, n)):
            i += 1
    if class_at(out, text, i, n) == APOSTROPHE:  # don't
        if spells(text, i + 1, n, "t") and not starts_word(class_at(out, text, i + 2, n)):
            return i + 2
    elif class_at(out, text, i - 1, n) == LETTER:
        if spells(text, i, n, "++"):
            return i + 2
        if i == start + 1 and spells(text, i, n, "#"):
            return i if starts_word(class_at(out, text, i + 1, n)) else i + 1
    return i


cdef Py_ssize_t end_of_clitic(const Output* out, const Char* text, Py_ssize_t i,
                              Py_ssize_t n) noexcept nogil:
    """The end of the 's, 'm, 'd, 'll, 've or 're at i, or else i."""
    cdef Py_ssize_t end = i
    if i > 0 and starts_word(class_at(out, text, i - 1, n)):
        if spells(text, i + 1, n, "s") or spells(text, i + 1, n, "m") \
                or spells(text, i + 1, n, "d"):
            end = i + 2
        elif spells(text, i + 1, n, "ll") or spells(text, i + 1, n, "ve") \
                or spells(text, i + 1, n, "re"):
            end = i + 3
    return i if starts_word(class_at(out, text, end, n)) else end


cdef Py_ssize_t end_of_link(const Output* out, const Char* text, Py_ssize_t start, Py_ssize_t i,
                            Py_ssize_t n) noexcept nogil:
    """The end of the link that begins with the letters text[start:i], or else 0."""
    if not (spells(text, i, n, "://") or i == start + 3 and spells(text, start, n, "www.")
            and starts_word(class_at(out, text, i + 1, n))):
        return 0
    while i < n and (continues_word(class_at(out, text, i, n)) or c"!" <= text[i] <= c"~"
                     and text[i] != c"<" and text[i] != c">" and text[i] != c'"'):
        i += 1
    return i


cdef inline Py_ssize_t end_of_mailbox(const Output* out, const Char* text, Py_ssize_t i,
                                      Py_ssize_t n) noexcept nogil:
    """The end of the characters from i that can stand before an e-mail address's @."""
    while i < n and (continues_word(class_at(out, text, i, n)) or text[i] == c"."
                     or text[i] == c"_" or text[i] == c"+" or text[i] == c"-"):
        i += 1
    return i


cdef Py_ssize_t end_of_domain(const Output* out, const Char* text, Py_ssize_t i,
                              Py_ssize_t n) noexcept nogil:
    """The end of the @ and the two or more dotted names at i, or else 0."""
    cdef Py_ssize_t n_names = 0
    while spells(text, i, n, "." if n_names else "@") \
            and starts_word(class_at(out, text, i + 1, n)):
        i += 2
        while continues_word(class_at(out, text, i, n)) or spells(text, i, n, "-"):
            i += 1
        n_names += 1
    return i if n_names >= 2 else 0


cdef inline Py_ssize_t end_of_character(const Output* out, const Char* text, Py_ssize_t i,
                                        Py_ssize_t n) noexcept nogil:
    """The end of an unspaced character with its marks. Thai and Lao write some vowels first."""
    cdef uint32_t code = text[i]
    if 0xE40 <= code <= 0xE44 or 0xEC0 <= code <= 0xEC4:
        i += class_at(out, text, i + 1, n) == UNSPACED
    i += 1
    while class_at(out, text, i, n) == MARK:
        i += 1
    return i


cdef Py_ssize_t scan_unspaced(Output* out, const Char* text, Py_ssize_t i, Py_ssize_t n,
                              uint8_t link) except -1 nogil:
    """ABC gives A, AB, B, BC and C, where BC is the neighbour of AB. Returns the end."""
    cdef Py_ssize_t previous = i, end = end_of_character(out, text, i, n)
    emit(out, text, i, end, CHARACTER, link)
    link = 0
    while class_at(out, text, end, n) == UNSPACED:
        i, end = end, end_of_character(out, text, end, n)
        emit(out, text, previous, end, RUN, link)
        emit(out, text, i, end, CHARACTER, 0)
        previous, link = i, 2
    return end


cdef inline bint is_punctuation(uint8_t character_class) noexcept nogil:
    return APOSTROPHE <= character_class <= STOP_SIGN


cdef Py_ssize_t scan_punctuation(Output* out, const Char* text, Py_ssize_t start, Py_ssize_t n,
                                 uint8_t* link) except -1 nogil:
    """A stretch of punctuation is one token, its first three characters. Returns the end.

    The next word's link reaches over it, so words have the neighbours that they have without it.
    """
    cdef Py_ssize_t i = start
    cdef bint stops = link[0] == 0 or link[0] == 255
    while is_punctuation(class_at(out, text, i, n)):
        stops |= class_at(out, text, i, n) == STOP_SIGN
        i += 1
    emit(out, text, start, min(i, start + 3), PUNCTUATION, link[0] != 0)
    link[0] = 0 if stops else link[0] + 1
    return i


cdef inline bint is_half_of_flag(uint32_t code) noexcept nogil:
    return 0x1F1E6 <= code <= 0x1F1FF


cdef inline Py_ssize_t end_of_emoji(const Output* out, const Char* text, Py_ssize_t i,
                                    Py_ssize_t n) noexcept nogil:
    """The end of the emoji before i, with those that a zero-width joiner ties to it."""
    cdef Py_ssize_t end = i
    cdef uint32_t mark
    while class_at(out, text, i, n) == MARK:
        mark = text[i]
        i += 1
        if mark == 0x200D and class_at(out, text, i, n) == EMOJI:
            end = i = i + 1
    return end


cdef int scan_raw(Output* out, const Char* text, Py_ssize_t n) except -1 nogil:
    cdef Py_ssize_t i = 0, start, end
    cdef Block block
    block.end, block.hard_word = 0, -1
    # No address starts before here. Remembering it keeps the time linear on a.a.a.a…
    cdef Py_ssize_t mailbox_end = 0
    cdef uint8_t first, link = 0
    while i < n:
        start, first = i, <uint8_t>out.table[text[i]]
        i += 1
        if starts_word(first):
            if text[start] < 128 and start != block.hard_word:
                if start >= block.end:
                    read_block(&block, text, start, n, out.punctuation)
                i = scan_plain_words(out, &block, start, &link)
                continue
            while continues_word(class_at(out, text, i, n)):
                i += 1
            if i < n and text[i] != c" ":
                end = end_of_link(out, text, start, i, n)
                if end == 0 and start >= mailbox_end:
                    mailbox_end = end_of_mailbox(out, text, i, n)
                    end = end_of_domain(out, text, mailbox_end, n)
                    if end:  # the domain says whom an address belongs to, and names no person
                        emit(out, text, mailbox_end, end, SYMBOL, 0)
                if end:
                    i, link = end, 0
                    continue
                i = end_of_word(out, text, start, i, n)
            emit(out, text, start, i, NUMBER if first == DIGIT else WORD, link)
        elif first == UNSPACED:
            i = scan_unspaced(out, text, start, n, link)
        elif first == EMOJI:
            i += i < n and is_half_of_flag(text[start]) and is_half_of_flag(text[i])
            if out.rules >= 3:
                i = end_of_emoji(out, text, i, n)
            emit(out, text, start, i, SYMBOL, link)
        elif first == APOSTROPHE and end_of_clitic(out, text, start, n) > start:
            i = end_of_clitic(out, text, start, n)
            emit(out, text, start, i, WORD, link)
        elif out.punctuation and is_punctuation(first):
            i = scan_punctuation(out, text, start, n, &link)
            continue
        else:
            link = 0 if first == STOP or first == STOP_SIGN else link
            continue
        link = 1
    return 0


cdef int scan_segmented(Output* out, const Char* text, Py_ssize_t n) except -1 nogil:
    """Each stretch between spaces is a token. One of punctuation alone is a stop."""
    cdef Py_ssize_t start = 0, i
    cdef uint8_t first = STOP, link = 0, found
    for i in range(n + 1):
        if i < n and text[i] != c" ":
            found = class_at(out, text, i, n)
            if first == STOP and (starts_word(found) or found == UNSPACED or found == EMOJI):
                first = found
            continue
        if first != STOP:
            emit(out, text, start, i,
                 NUMBER if first == DIGIT else SYMBOL if first == EMOJI else WORD, link)
        start, first, link = i + 1, STOP, first != STOP
    return 0


cdef inline int scan_text(Output* out, const Char* characters, const Text* text) except -1 nogil:
    if text.is_segmented:
        return scan_segmented(out, characters, text.length)
    return scan_raw(out, characters, text.length)
