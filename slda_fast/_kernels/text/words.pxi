# A numbered set of distinct words for Python, in which most never become Python strings.

from cpython.unicode cimport PyUnicode_DecodeUTF8


@cython.final
cdef class Words:
    """Distinct words, numbered in the order of their first appearance.

    Threads may share a set while none adds to it.
    """
    cdef WordTable table

    def __cinit__(self):
        self.table.starts = <int64_t*>zeros(1, sizeof(int64_t))

    def __init__(self, words=(), kinds=None):
        for i, word in enumerate(words):
            self.add_word(word, WORD if kinds is None else kinds[i])

    def __dealloc__(self):
        free(self.table.slots)
        PyMem_RawFree(self.table.starts)
        PyMem_RawFree(self.table.kinds)
        PyMem_RawFree(self.table.bytes)

    def __len__(self):
        return self.table.size

    def __reduce__(self):
        cdef Py_ssize_t size = self.table.size
        starts = np.array(<int64_t[:size + 1]>self.table.starts)
        spellings = (<char*>self.table.bytes)[:starts[size]] if size else b""
        return Words, (), (spellings, starts, self.kinds())

    def __setstate__(self, state):
        """No word is hashed until the set is searched."""
        cdef bytes spellings = state[0]
        cdef const int64_t[::1] starts = state[1]
        cdef const uint8_t[::1] kinds = state[2]
        cdef Py_ssize_t w, length
        for w in range(kinds.shape[0]):
            length = starts[w + 1] - starts[w]
            memcpy(append_word(&self.table, length, kinds[w]), <char*>spellings + starts[w], length)

    cdef int32_t add_word(self, word, uint8_t kind) except -1:
        cdef bytes padded = str.encode(word, "utf-8", "surrogatepass") + b"\0" * SLACK
        cdef Spelling spelled = spelling(padded, len(padded) - SLACK)
        if self.table.slots == NULL:
            make_slots(&self.table, 0)
        return number_word(&self.table, &spelled, kind)

    cdef str word(self, Py_ssize_t w):
        return PyUnicode_DecodeUTF8(<char*>self.table.bytes + self.table.starts[w],
                                    length_of(&self.table, w), "surrogatepass")

    cdef const int64_t[::1] checked(self, numbers):
        numbers = np.ascontiguousarray(numbers, np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < self.table.size:
            raise IndexError("A word's number is out of range.")
        return numbers

    def add(self, words):
        """Add the strings that are new, and return the number of each."""
        return np.array([self.add_word(word, WORD) for word in words], np.int32)

    def absorb(self, Words other not None):
        """Add the other's words that are new, and return the number here of each."""
        result = np.empty(other.table.size, np.int32)
        cdef int32_t[::1] numbers = result
        cdef Spelling word
        cdef Py_ssize_t w
        make_slots(&self.table, other.table.size)
        for w in range(other.table.size):
            prefetch_word(&self.table, &other.table, w + LOOK_AHEAD)
            word = spelling_of(&other.table, w)
            numbers[w] = number_word(&self.table, &word, other.table.kinds[w])
        return result

    def find(self, Words other not None, const int32_t[::1] values=None):
        """The number here of each of the other's words, or its entry of `values`; or else -1."""
        cdef bint has_values = values is not None
        if has_values and values.shape[0] < self.table.size:
            raise ValueError("Each word needs a value.")
        result = empty(other.table.size, INT32)
        cdef int32_t* numbers = <int32_t*>address(result)
        cdef Spelling word
        cdef Py_ssize_t w
        make_slots(&self.table, 0)
        with nogil:
            for w in range(other.table.size):
                prefetch_word(&self.table, &other.table, w + LOOK_AHEAD)
                word = spelling_of(&other.table, w)
                numbers[w] = <int32_t>slot_of(&self.table, &word).entry - 1
                if has_values and numbers[w] >= 0:
                    numbers[w] = values[numbers[w]]
        return result

    def take(self, numbers):
        """The words with these distinct numbers, as a set of their own."""
        cdef const int64_t[::1] chosen = self.checked(numbers)
        cdef Words result = Words()
        cdef Py_ssize_t i, n_bytes = 0
        with nogil:
            for i in range(chosen.shape[0]):
                n_bytes += length_of(&self.table, chosen[i])
            reserve_words(&result.table, chosen.shape[0], n_bytes)
            for i in range(chosen.shape[0]):
                copy_word(&result.table, &self.table, chosen[i])
        return result

    def joined(self, Words other not None, firsts, seconds):
        """The distinct phrases of word firsts[i] here, a space, and the other's seconds[i]."""
        cdef const int64_t[::1] own = self.checked(firsts), others = other.checked(seconds)
        cdef Words result = Words()
        cdef Py_ssize_t i, first, second
        cdef uint8_t* phrase
        for i in range(min(own.shape[0], others.shape[0])):
            first, second = length_of(&self.table, own[i]), length_of(&other.table, others[i])
            phrase = append_word(&result.table, first + 1 + second, WORD)
            memcpy(phrase, self.table.bytes + self.table.starts[own[i]], first)
            phrase[first] = c" "
            memcpy(phrase + first + 1, other.table.bytes + other.table.starts[others[i]], second)
        return result

    def tolist(self, numbers=None):
        """The words with these numbers, or all of them, as strings."""
        cdef Py_ssize_t i
        if numbers is None:
            return [self.word(i) for i in range(self.table.size)]
        cdef const int64_t[::1] chosen = self.checked(numbers)
        return [self.word(chosen[i]) for i in range(chosen.shape[0])]

    def kinds(self):
        """Each word's kind."""
        result = empty(self.table.size, UINT8)
        cdef uint8_t* kinds = <uint8_t*>address(result)
        cdef Py_ssize_t w
        for w in range(self.table.size):
            kinds[w] = self.table.kinds[w]
        return result

    def initials(self):
        """Each word's first code point, or 0 if it is empty."""
        result = np.zeros(self.table.size, np.int32)
        cdef int32_t[::1] initials = result
        cdef Py_ssize_t w, i, size
        cdef const uint8_t* first
        for w in range(self.table.size):
            if length_of(&self.table, w):
                first = self.table.bytes + self.table.starts[w]
                size = 1 + (first[0] >= 0xC0) + (first[0] >= 0xE0) + (first[0] >= 0xF0)  # in UTF-8
                initials[w] = first[0] & (0xFF >> size)
                for i in range(1, size):
                    initials[w] = initials[w] << 6 | first[i] & 0x3F
        return result

    def n_digits(self):
        """Each word's number of decimal digits, in any script."""
        result = np.zeros(self.table.size, np.int32)
        cdef int32_t[::1] n_digits = result
        cdef Py_ssize_t w, i
        cdef Py_UCS4 character
        for w in range(self.table.size):
            for i in range(self.table.starts[w], self.table.starts[w + 1]):
                if self.table.bytes[i] >= 0x80:
                    n_digits[w] = 0
                    for character in <str>self.word(w):
                        n_digits[w] += character.isdecimal()
                    break
                n_digits[w] += c"0" <= self.table.bytes[i] <= c"9"
        return result
