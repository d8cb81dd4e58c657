# Each token's language, words with their language's tag, and leaving out stop phrases.
# A token whose number is −1 has been left out. `_text/mix.py` gives the reasons.


def weigh_words(Words words not None, Words clues not None, const float[:, ::1] of_clues,
                of_initial):
    """Words × languages: a word's evidence as a clue, plus the bytes of_initial(its first
    letter's code point)."""
    cdef Py_ssize_t w, k, n_languages = of_clues.shape[1]
    result, found = np.zeros((words.table.size, n_languages), FLOAT32), clues.find(words)
    initials = words.initials()
    cdef float* evidence = <float*>address(result)
    cdef int32_t* clue = <int32_t*>address(found)
    cdef int32_t* initial = <int32_t*>address(initials)
    cdef bytes of_script
    for w in range(words.table.size):
        if words.table.kinds[w] == WORD or words.table.kinds[w] == CHARACTER:
            of_script = of_initial(initial[w])
            for k in range(n_languages):
                evidence[w * n_languages + k] = <uint8_t>of_script[k]
        for k in range(n_languages if clue[w] >= 0 else 0):
            evidence[w * n_languages + k] += of_clues[clue[w], k]
    return result


cdef inline uint8_t likeliest(const int32_t* numbers, Py_ssize_t n_tokens, const float* evidence,
                              double* scores, Py_ssize_t n_languages) noexcept nogil:
    """Adds the tokens' evidence to the scores, and returns the first of the best."""
    cdef Py_ssize_t t, k, best = 0
    for t in range(n_tokens):
        for k in range(n_languages if numbers[t] >= 0 else 0):
            scores[k] += evidence[numbers[t] * n_languages + k]
    for k in range(n_languages):
        best = k if scores[k] > scores[best] else best
    return <uint8_t>best


cdef inline bint is_run(const WordTable* words, int32_t number) noexcept nogil:
    return number >= 0 and words.kinds[number] == RUN


def choose_languages(tokens, const float[:, ::1] evidence, const double[::1] priors, double lead):
    """Each text's language, and each token's. That is its text's, unless another has more than
    this lead in its stretch between two stops."""
    cdef Words words = tokens.words
    cdef const int32_t[::1] numbers = tokens.numbers
    cdef const uint8_t[::1] links = tokens.links
    cdef const int64_t[::1] starts = tokens.starts
    cdef Py_ssize_t d, t, first, n_languages = priors.shape[0]
    cdef double scores[256]
    if n_languages > 256:
        raise ValueError("A language's number must fit in a byte.")
    result = empty(starts.shape[0] - 1, UINT8), empty(numbers.shape[0], UINT8)
    cdef uint8_t* of_texts = <uint8_t*>address(result[0])
    cdef uint8_t* of_tokens = <uint8_t*>address(result[1])
    with nogil:
        for d in range(starts.shape[0] - 1):
            first = starts[d]
            memcpy(scores, &priors[0], n_languages * sizeof(double))
            of_texts[d] = likeliest(&numbers[first], starts[d + 1] - first, &evidence[0, 0],
                                    scores, n_languages)
            for t in range(first + 1, starts[d + 1] + 1):
                if t == starts[d + 1] or links[t] == 0 and not (
                        is_run(&words.table, numbers[t]) or is_run(&words.table, numbers[t - 1])):
                    memset(scores, 0, n_languages * sizeof(double))
                    scores[of_texts[d]] = lead
                    memset(of_tokens + first, likeliest(&numbers[first], t - first, &evidence[0, 0],
                                                        scores, n_languages), t - first)
                    first = t
    return result


def tag_words(tokens, const uint8_t[::1] languages, list tags):
    """The tokens' numbers, and their words followed by those that have a later language's tag."""
    cdef Words own = tokens.words, words = Words()
    cdef Py_ssize_t t, w, language, n_words = own.table.size
    words.absorb(own)
    result, table = tokens.numbers.copy(), np.zeros((len(tags), n_words), INT32)
    cdef int32_t* numbers = <int32_t*>address(result)
    cdef int32_t* tagged = <int32_t*>address(table)
    for t in range(languages.shape[0]):
        if numbers[t] >= 0:
            tagged[languages[t] * n_words + numbers[t]] = 1
    for language in range(1, len(tags)):
        for w in range(n_words):
            if tagged[language * n_words + w]:
                tagged[language * n_words + w] = words.add_word(own.word(w) + tags[language],
                                                                own.table.kinds[w])
    for t in range(languages.shape[0]):
        if numbers[t] >= 0 and languages[t]:
            numbers[t] = tagged[languages[t] * n_words + numbers[t]]
    return result, words


def drop_phrases(tokens, list layers, Words characters not None):
    """The tokens' numbers with −1 for each token of a phrase, or None if there is no phrase.

    The layers are as for `count_rows`, one for each size of phrase from 1. A run between two of
    the `characters` goes with them, and with the runs that share them.
    """
    cdef const int32_t[::1] numbers = tokens.numbers, phrases, columns
    cdef const uint8_t[::1] links = tokens.links
    cdef const int64_t[::1] starts = tokens.starts
    result, found = tokens.numbers.copy(), characters.find(tokens.words)
    cdef int32_t* kept = <int32_t*>address(result)
    cdef int32_t* character = <int32_t*>address(found)
    cdef Py_ssize_t size, d, end, t, i, n_found = 0
    for size in range(1, len(layers) + 1):
        phrases, columns = layers[size - 1]
        for d in range(starts.shape[0] - 1):
            for end in range(starts[d], starts[d + 1]):
                if column_of(phrases[end], &columns[0]) < 0:
                    continue
                t, n_found = end, n_found + 1
                for i in range(size):
                    kept[t] = -1
                    if (starts[d] < t < starts[d + 1] - 1 and links[t] != 1 and links[t + 1] == 0
                            and column_of(numbers[t - 1], character) >= 0
                            and column_of(numbers[t + 1], character) >= 0):
                        kept[t - 1] = kept[t + 1] = -1
                        if links[t] == 2:
                            kept[t - 2] = -1
                        if t + 2 < numbers.shape[0] and links[t + 2] == 2:
                            kept[t + 2] = -1
                    t -= links[t]
    return result if n_found else None
