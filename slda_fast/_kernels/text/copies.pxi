# Finding texts that are copies of one another, exactly or nearly.

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL

cdef enum:
    LEAST_SLOT_BITS = 16  # with fewer, two texts' hashes would share slots by chance
    MOST_SLOT_BITS = 26
    N_MARKS = 1024


def text_sums(const int32_t[::1] numbers, const int64_t[::1] starts, const signed char[::1] values):
    """For each text, the sum of its words' `values`."""
    result = np.empty(starts.shape[0] - 1, np.int64)
    cdef int64_t[::1] sums = result
    cdef Py_ssize_t d, t
    cdef int64_t total
    with nogil:
        for d in range(starts.shape[0] - 1):
            total = 0
            for t in range(starts[d], starts[d + 1]):
                total += values[numbers[t]]
            sums[d] = total
    return result


def end_keys(const int32_t[::1] numbers, const int64_t[::1] starts, const uint64_t[::1] keys,
             const signed char[::1] sizes, int least_size):
    """Texts × 2: a key for each text's first words, and one for its last.

    They take words until their `sizes` sum to `least_size`, and are 0 if the text has too few. A
    word whose size is 0 is passed over.
    """
    result = np.zeros((starts.shape[0] - 1, 2), np.uint32)
    cdef uint32_t[:, ::1] ends = result
    cdef Py_ssize_t d, end, i
    cdef uint64_t key
    cdef int32_t word
    cdef int size
    with nogil:
        for d in range(starts.shape[0] - 1):
            for end in range(2):
                key, size = end, 0
                for i in range(starts[d + 1] - starts[d]):
                    word = numbers[starts[d + 1] - 1 - i if end else starts[d] + i]
                    if sizes[word]:
                        key, size = mix(key * GOLDEN + keys[word]), size + sizes[word]
                    if size >= least_size:
                        ends[d, end] = key >> 32
                        break
    return result


def row_keys(const int64_t[::1] starts, const int32_t[::1] columns, const float[::1] counts):
    """A key for each row of a sparse matrix, the same on every machine. An empty row has 0."""
    result = np.empty(starts.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t d, i
    cdef uint64_t key
    cdef uint32_t bits
    with nogil:
        for d in range(starts.shape[0] - 1):
            key = 0
            for i in range(starts[d], starts[d + 1]):
                if counts[i]:
                    memcpy(&bits, &counts[i], 4)
                    key += mix(<uint64_t>bits << 32 | <uint32_t>columns[i])
            keys[d] = key
    return result


def sketch_texts(const int32_t[::1] numbers, const int64_t[::1] starts, const uint64_t[::1] keys,
                 Py_ssize_t size):
    """Texts × size: hashes of each text's triples of words, and 0 in the places left empty.

    A short text keeps them all. A longer one's are dealt into bins, and the greatest of each is
    kept (one-permutation hashing), so two texts share about the same part of these as of all their
    triples. A word whose key is 0 is passed over.
    """
    if size < 1:
        raise ValueError("A sketch needs room for a hash.")
    result = np.zeros((starts.shape[0] - 1, size), np.uint32)
    cdef uint32_t[:, ::1] sketches = result
    cdef Py_ssize_t d, t, place
    cdef uint64_t first, second, third, triple
    cdef bint is_short
    with nogil:
        for d in range(starts.shape[0] - 1):
            first = second = 0
            is_short = starts[d + 1] - starts[d] <= size + 2
            for t in range(starts[d], starts[d + 1]):
                third = keys[numbers[t]]
                if third:
                    if first:
                        triple = (first * GOLDEN + second) * GOLDEN + third
                        place = t - starts[d] - 2
                        if not is_short:
                            place = (triple >> 32) * size >> 32
                        sketches[d, place] = max(sketches[d, place], <uint32_t>triple)
                    first, second = second, third
    return result


cdef inline int64_t root_of(int64_t* parents, int64_t d) noexcept nogil:
    while parents[d] != d:
        parents[d] = parents[parents[d]]
        d = parents[d]
    return d


def join_near_copies(const uint32_t[:, ::1] sketches, Py_ssize_t least_shared, double least_share,
                     int32_t most_texts):
    """For each text, the first of its group of near copies.

    Hashes that more than `most_texts` have are passed over. Two texts are joined if they share
    `least_shared` of the others and `least_share` of their mean number, unless their group would
    pass `most_texts`. A text is compared only with the last that had each of its hashes, so the
    work is linear.
    """
    cdef Py_ssize_t n_texts = sketches.shape[0], size = sketches.shape[1]
    result = np.arange(n_texts, dtype=np.int64)
    cdef int64_t[::1] parents = result
    cdef int64_t[::1] sizes = np.ones(n_texts, np.int64)
    cdef int64_t[::1] compared_with = np.full(n_texts, -1, np.int64)
    cdef int32_t[::1] earlier = np.empty(size, np.int32)
    # A hash's slot counts its texts down from 0, and later holds the last of them, plus 1. Hashes
    # that share a slot only hide a text that others also point to.
    cdef int n_bits = (2 * n_texts * size).bit_length()
    cdef uint32_t mask = (1 << min(max(n_bits, LEAST_SLOT_BITS), MOST_SLOT_BITS)) - 1
    cdef int32_t[::1] slots = np.zeros(mask + 1, np.int32)
    # The last text that had a hash with these low bits. It fits the cache, unlike `slots`.
    cdef int32_t[::1] marks = np.full(N_MARKS, -1, np.int32)
    cdef Py_ssize_t d, i, j, other, n_own, n_theirs, n_earlier, n_shared
    cdef int64_t own_root, their_root
    cdef int32_t slot
    with nogil:
        for d in range(n_texts):
            for i in range(size):
                slots[sketches[d, i] & mask] -= sketches[d, i] != 0
        for d in range(n_texts):
            n_own = n_earlier = 0
            for i in range(size):
                slot = slots[sketches[d, i] & mask]
                if sketches[d, i] and slot >= -most_texts and slot != d + 1:
                    n_own += 1
                    marks[sketches[d, i] % N_MARKS] = d
                    earlier[n_earlier] = slot - 1
                    n_earlier += slot > 0
                    slots[sketches[d, i] & mask] = d + 1
            if n_earlier < max(least_shared, least_share * n_own / 2):
                continue
            for i in range(n_earlier):
                other = earlier[i]
                if compared_with[other] == d:
                    continue
                compared_with[other] = d
                n_shared = 0
                for j in range(size):
                    n_shared += marks[sketches[other, j] % N_MARKS] == d
                if n_shared < least_shared:
                    continue
                n_theirs = n_shared = 0
                for j in range(size):
                    slot = slots[sketches[other, j] & mask]
                    if sketches[other, j] and slot > 0:
                        n_theirs += 1
                        n_shared += slot == d + 1
                if n_shared < max(least_shared, least_share * (n_own + n_theirs) / 2):
                    continue
                own_root, their_root = root_of(&parents[0], d), root_of(&parents[0], other)
                if own_root != their_root and sizes[own_root] + sizes[their_root] <= most_texts:
                    sizes[min(own_root, their_root)] = sizes[own_root] + sizes[their_root]
                    parents[max(own_root, their_root)] = min(own_root, their_root)
        for d in range(n_texts):
            parents[d] = parents[parents[d]]
    return result
