# Cutting tokens into clauses, and scoring each clause for each theme. tests/text/clause_twins.py
# says the same in plain Python.

from libc.math cimport sqrtf
from libc.string cimport memchr

cdef enum:
    CONTRAST = 8  # a flag beside a word's kind: it starts a clause, as "but" does


def cut_clauses(tokens, Words contrasts not None, Py_ssize_t most_words):
    """The tokens' links, each clause's first token, each text's first clause, and whether each
    clause starts with one of the `contrasts`. The two middle ones end with the total.

    A link that would leave its clause becomes 0.
    """
    cdef const int32_t[::1] numbers = tokens.numbers
    cdef const int64_t[::1] starts = tokens.starts
    cdef Words words = tokens.words
    cdef Py_ssize_t d, t, size, first, n = 0, n_texts = starts.shape[0] - 1
    cdef uint8_t role, before
    cdef bint opens
    own_links, kinds, found = tokens.links.copy(), words.kinds(), contrasts.find(words)
    firsts, text_starts = empty(numbers.shape[0] + 1, INT64), empty(n_texts + 1, INT64)
    cdef uint8_t* links = <uint8_t*>address(own_links)
    cdef uint8_t* roles = <uint8_t*>address(kinds)
    cdef int32_t* contrast = <int32_t*>address(found)
    cdef int64_t* clause = <int64_t*>address(firsts)
    cdef int64_t* text = <int64_t*>address(text_starts)
    for t in range(words.table.size):
        roles[t] |= CONTRAST * (contrast[t] >= 0)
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
    is_contrast = empty(n, bool)
    cdef uint8_t* marks = <uint8_t*>address(is_contrast)
    for t in range(n):
        marks[t] = roles[numbers[clause[t]]] >= CONTRAST
    return own_links, shortened(firsts, n + 1), text_starts, is_contrast


cdef inline Py_ssize_t next_mark(const uint8_t* marks, Py_ssize_t start,
                                 Py_ssize_t stop) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(marks + start, 1, stop - start)
    return found - marks if found else stop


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
    found = empty(room, INT64), empty(room, INT32), empty(room, FLOAT32)
    cdef int64_t* found_clauses = <int64_t*>address(found[0])
    cdef int32_t* found_themes = <int32_t*>address(found[1])
    cdef float* found_strengths = <float*>address(found[2])
    cdef float* sums = <float*>zeros(n_topics + 2 * n_themes, sizeof(float))
    cdef float* by_theme = sums + n_topics
    cdef uint8_t* is_mention = <uint8_t*>(by_theme + n_themes)
    cdef const float* row
    cdef float* of_text
    cdef float scale
    # Where each topic is the theme of its own number, only the parents are left to work out.
    cdef Py_ssize_t first_member = n_topics * (n_topics == n_themes <= members.shape[0])
    for k in range(first_member):
        first_member *= members[k, 0] == members[k, 1] == k
    if first_member:
        by_theme = sums
    with nogil:
        for d in range(n_texts):
            of_text = &strengths[d, 0]
            for c in range(clause_starts[d], clause_starts[d + 1]):
                if word_starts[c] == word_starts[c + 1]:
                    continue
                memset(sums, 0, (n_topics + n_themes * (by_theme != sums)) * sizeof(float))
                for i in range(word_starts[c], word_starts[c + 1]):
                    row = &loadings[words[i], 0]
                    for k in range(n_topics):
                        sums[k] += row[k]
                for i in range(first_member, members.shape[0]):
                    by_theme[members[i, 1]] = max(by_theme[members[i, 1]], sums[members[i, 0]])
                scale = 1 / sqrtf(word_starts[c + 1] - word_starts[c])
                for k in range(n_themes):
                    by_theme[k] = min(by_theme[k] * scale, <float>1)
                    of_text[k] = max(of_text[k], by_theme[k])
                    is_mention[k] = by_theme[k] >= least
                k = next_mark(is_mention, 0, n_themes)
                while k < n_themes:
                    found_clauses[n], found_themes[n], found_strengths[n] = c, k, by_theme[k]
                    n, k = n + 1, next_mark(is_mention, k + 1, n_themes)
    PyMem_RawFree(sums)
    return [values[:n].copy() for values in found]
