# Pairs of neighbouring tokens. Token t ends the pair (firsts[t − links[t]], seconds[t]) if its
# link is not 0 and neither number is negative. The pair's key is first × 2³² + second.

cdef enum:
    PAIRS_AT_ONCE = 1024


cdef struct Occurrence:
    int32_t second
    uint32_t text


cdef inline int32_t first_of_pair(const int32_t* firsts, const int32_t* seconds,
                                  const uint8_t* links, Py_ssize_t t) noexcept nogil:
    """The first number of the pair that token t ends, or -1."""
    return firsts[t - links[t]] | -((links[t] == 0) | (seconds[t] < 0))


def find_pairs(const int32_t[::1] firsts, const int32_t[::1] seconds, const uint8_t[::1] links,
               const int64_t[::1] starts, int32_t low, int32_t high, Py_ssize_t n_seconds,
               int64_t least_texts):
    """The sorted keys of the pairs with low ≤ first < high that `least_texts` texts have, with
    the texts and the tokens of each.

    A counting sort groups the occurrences by their first number. Each group is then tallied in
    arrays that stay in the cache, which a hash table of all the pairs would not.
    """
    cdef int64_t[::1] ends = np.zeros(high - low + 1, np.int64)
    cdef Py_ssize_t d, t, i, n_found, begin = 0, n = 0
    cdef int32_t first, second
    with nogil:
        for t in range(starts[0], starts[starts.shape[0] - 1]):
            first = first_of_pair(&firsts[0], &seconds[0], &links[0], t)
            if low <= first < high:
                ends[first - low + 1] += 1
        for i in range(high - low):
            ends[i + 1] += ends[i]
    cdef Py_ssize_t n_occurrences = ends[high - low]
    cdef uint64_t[::1] block = np.empty(n_occurrences + 1, np.uint64)
    cdef Occurrence* occurrences = <Occurrence*>&block[0]
    most = n_occurrences // max(least_texts, 1)
    keys, texts, tokens = [np.empty(most, kind) for kind in (np.uint64, np.int64, np.int64)]
    cdef uint64_t[::1] keys_view = keys
    cdef int64_t[::1] texts_view = texts, tokens_view = tokens
    cdef int32_t[::1] found = np.empty(n_seconds + 1, np.int32)
    # For each second number: its texts in this group, and the last of them plus 1.
    cdef uint32_t[:, ::1] seen = np.zeros((n_seconds, 2), np.uint32)
    cdef Tally tally = new_tally(n_seconds)
    with nogil:
        for d in range(starts.shape[0] - 1):
            for t in range(starts[d], starts[d + 1]):
                first = first_of_pair(&firsts[0], &seconds[0], &links[0], t)
                if low <= first < high:
                    occurrences[ends[first - low]] = Occurrence(seconds[t], d + 1)
                    ends[first - low] += 1
        for first in range(low, high):
            for i in range(begin, ends[first - low]):
                second = occurrences[i].second
                mark_column(&tally, second)
                tally.counts[second] += 1
                seen[second, 0] += seen[second, 1] != occurrences[i].text
                seen[second, 1] = occurrences[i].text
            begin = ends[first - low]
            n_found = list_columns(&tally, &found[0])
            for i in range(n_found):
                second = found[i]
                if seen[second, 0] >= least_texts:
                    keys_view[n] = <uint64_t>first << 32 | <uint64_t>second
                    texts_view[n], tokens_view[n] = seen[second, 0], tally.counts[second]
                    n += 1
                tally.counts[second] = seen[second, 0] = seen[second, 1] = 0
    PyMem_RawFree(tally.low)
    keys_view, texts_view, tokens_view = None, None, None
    return shortened(keys, n), shortened(texts, n), shortened(tokens, n)


def number_pairs(const int32_t[::1] firsts, const int32_t[::1] seconds, const uint8_t[::1] links,
                 Keys pairs not None, int32_t[::1] result):
    """Write the number in `pairs` of the pair that each token ends, or -1."""
    cdef uint64_t keys[PAIRS_AT_ONCE]
    cdef int32_t numbers[PAIRS_AT_ONCE]
    cdef Py_ssize_t places[PAIRS_AT_ONCE]
    cdef Py_ssize_t i, n, t = 0, n_tokens = links.shape[0]
    cdef int32_t first
    with nogil:
        while t < n_tokens:
            n = 0
            while t < n_tokens and n < PAIRS_AT_ONCE:
                first = first_of_pair(&firsts[0], &seconds[0], &links[0], t)
                keys[n], places[n] = <uint64_t>first << 32 | <uint32_t>seconds[t], t
                result[t] = -1
                n += first >= 0
                t += 1
            pairs.look_up(keys, n, numbers)
            for i in range(n):
                result[places[i]] = numbers[i]
