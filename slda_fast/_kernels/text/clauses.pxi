# Cutting tokens into clauses, and scoring each clause for each theme. tests/text/clause_twins.py
# says the same in plain Python.

from libc.math cimport sqrtf

cdef enum:
    CONTRAST = 8  # a flag beside a word's kind: it starts a clause, as "but" does


def cut_clauses(const int32_t[::1] numbers, uint8_t[::1] links, const int64_t[::1] starts,
                const uint8_t[::1] roles, Py_ssize_t most_words):
    """Each clause's first token, and each text's first clause. Both end with the total.

    `roles` are the words' kinds and flags. A link that would leave its clause becomes 0.
    """
    cdef Py_ssize_t d, t, size, first, n = 0, n_texts = starts.shape[0] - 1
    cdef uint8_t role, before
    cdef bint opens
    firsts, text_starts = np.empty(numbers.shape[0] + 1, np.int64), np.empty(n_texts + 1, np.int64)
    cdef int64_t[::1] clause = firsts, text = text_starts
    with nogil:
        for d in range(n_texts):
            text[d], first, size, before = n, starts[d], 0, PUNCTUATION
            for t in range(first, starts[d + 1]):
                role = roles[numbers[t]]
                # Inside an unspaced stretch, a link of 0 is no stop. A space in one is.
                opens = links[t] == 0 and role != RUN and before != RUN
                opens |= role == CHARACTER and before == CHARACTER and links[t] == 1
                opens |= role >= CONTRAST
                opens |= size >= 2 * most_words and role != RUN and role != PUNCTUATION
                if t == starts[d] or opens and size:
                    clause[n], first, size = t, t, 0
                    n += 1
                if links[t] > t - first:
                    links[t] = 0
                before = role & ~CONTRAST
                # Two characters of an unspaced script are about one word.
                size += 1 if before == CHARACTER else 2 * (before < CHARACTER)
            # Punctuation at the end belongs to the last clause that has a word.
            n -= size == 0 and n > text[d] + 1
        clause[n], text[n_texts] = starts[n_texts], n
    clause = None
    return shortened(firsts, n + 1), text_starts


def score_clauses(const int64_t[::1] word_starts, const int32_t[::1] words,
                  const int64_t[::1] clause_starts, const float[:, ::1] loadings,
                  const int32_t[:, ::1] members, float least, float[:, ::1] strengths):
    """The clause, the theme and the strength of each mention in some texts.

    A topic's score is the sum of the clause's distinct words' loadings, over the root of their
    number. Each row of `members` is a topic and a theme that it counts for. A theme's strength is
    its topics' best score, within 0 and 1, and a mention is one of `least` or more. `strengths`
    gains each text's largest. The callers check the bounds.
    """
    cdef Py_ssize_t n_topics = loadings.shape[1], n_themes = strengths.shape[1]
    cdef Py_ssize_t d, c, i, k, n = 0, n_texts = clause_starts.shape[0] - 1
    room = (clause_starts[n_texts] - clause_starts[0]) * n_themes + 1
    found = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int64_t[::1] found_clauses = found[0]
    cdef int32_t[::1] found_themes = found[1]
    cdef float[::1] found_strengths = found[2]
    cdef float* sums = <float*>zeros(n_topics + n_themes, sizeof(float))
    cdef float* by_theme = sums + n_topics
    cdef const float* row
    cdef float* of_text
    cdef float scale, strength
    with nogil:
        for d in range(n_texts):
            of_text = &strengths[d, 0]
            for c in range(clause_starts[d], clause_starts[d + 1]):
                if word_starts[c] == word_starts[c + 1]:
                    continue
                memset(sums, 0, (n_topics + n_themes) * sizeof(float))
                for i in range(word_starts[c], word_starts[c + 1]):
                    row = &loadings[words[i], 0]
                    for k in range(n_topics):
                        sums[k] += row[k]
                for i in range(members.shape[0]):
                    by_theme[members[i, 1]] = max(by_theme[members[i, 1]], sums[members[i, 0]])
                scale = 1 / sqrtf(word_starts[c + 1] - word_starts[c])
                for k in range(n_themes):
                    strength = min(by_theme[k] * scale, <float>1)
                    of_text[k] = max(of_text[k], strength)
                    if strength >= least:
                        found_clauses[n], found_themes[n], found_strengths[n] = c, k, strength
                        n += 1
    PyMem_RawFree(sums)
    return tuple(values[:n].copy() for values in found)
