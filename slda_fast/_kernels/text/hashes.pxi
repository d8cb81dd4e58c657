# Keys for the pieces of words and for whole texts. They are the same on every machine, and saved
# models hold them, so they must never change.

cdef uint64_t STABLE_SEED = 0x736C64615F666173ULL

cdef enum:
    # Only this many characters of a word have pieces, so that a pasted blob has a bounded share.
    LONGEST_SPELLING = 64
    BOUNDARY = 32  # the space that marks each end of a word


cdef inline Py_ssize_t spell(const WordTable* table, Py_ssize_t w,
                             uint32_t* characters) noexcept nogil:
    """Write the word between boundaries, each character as its bytes in one integer."""
    cdef Py_ssize_t i, n = 0
    characters[0] = BOUNDARY
    for i in range(table.starts[w], table.starts[w + 1]):
        if table.bytes[i] & 0xC0 == 0x80:
            characters[n] = characters[n] << 8 | table.bytes[i]
        elif n == LONGEST_SPELLING:
            return n + 1
        else:
            n += 1
            characters[n] = table.bytes[i]
    characters[n + 1] = BOUNDARY
    return n + 2


cdef inline Py_ssize_t write_pieces(const uint32_t* characters, Py_ssize_t length,
                                    Py_ssize_t shortest, Py_ssize_t longest,
                                    uint64_t* keys) noexcept nogil:
    """Write the keys of a spelled word's pieces, and return their number."""
    cdef Py_ssize_t i, size, n = 0
    cdef uint64_t key
    for i in range(length - shortest + 1):
        key = STABLE_SEED
        for size in range(1, min(longest, length - i) + 1):
            key = mix(key ^ characters[i + size - 1])
            if size >= shortest:
                keys[n] = key
                n += 1
    return n


cdef inline uint64_t word_key(const WordTable* table, Py_ssize_t w) noexcept nogil:
    cdef uint64_t key = STABLE_SEED
    cdef Py_ssize_t i, length = length_of(table, w)
    for i in range(0, length, 8):
        key = mix(key ^ head_of(table.bytes + table.starts[w] + i, length - i))
    return key


def piece_keys(Words words not None, numbers, Py_ssize_t shortest, Py_ssize_t longest):
    """The keys of the character n-grams of " word ", for the words with these numbers.

    Returns where each word's keys start, and the keys.
    """
    cdef const int64_t[::1] chosen = words.checked(numbers)
    cdef Py_ssize_t w, size, length, n = 0
    if not 1 <= shortest <= longest:
        raise ValueError("Pieces need 1 <= shortest <= longest.")
    cdef uint32_t characters[LONGEST_SPELLING + 2]
    starts = np.zeros(chosen.shape[0] + 1, np.int64)
    cdef int64_t[::1] starts_view = starts
    with nogil:
        for w in range(chosen.shape[0]):
            length = spell(&words.table, chosen[w], characters)
            for size in range(shortest, min(longest, length) + 1):
                n += length - size + 1
            starts_view[w + 1] = n
    keys = np.empty(n, np.uint64)
    cdef uint64_t[::1] keys_view = keys
    with nogil:
        for w in range(chosen.shape[0]):
            length = spell(&words.table, chosen[w], characters)
            write_pieces(characters, length, shortest, longest, &keys_view[starts_view[w]])
    return starts, keys


def word_keys(Words words not None):
    """A key for each word."""
    result = np.empty(words.table.size, np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t w
    with nogil:
        for w in range(words.table.size):
            keys[w] = word_key(&words.table, w)
    return result


def text_keys(const int32_t[::1] numbers, const int64_t[::1] starts, const uint64_t[::1] keys):
    """A key for each text's sequence of words, given their `keys`. An empty text has 0.

    A word whose key is 0 is passed over.
    """
    result = np.empty(starts.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] result_view = result
    cdef uint64_t key
    cdef Py_ssize_t d, t
    with nogil:
        for d in range(starts.shape[0] - 1):
            key = 0
            for t in range(starts[d], starts[d + 1]):
                if numbers[t] >= 0 and keys[numbers[t]]:
                    key = (key << 23 | key >> 41) * 0x9E3779B97F4A7C15ULL + keys[numbers[t]]
            result_view[d] = mix(key)
    return result
