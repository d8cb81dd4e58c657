# A fitted model's scores, straight from tokens. unfolded/wording.pxi has the wording's equations,
# and trains the weights that are read here.

from libc.math cimport logf


cdef struct Column:
    # A word or a pair of words in one text.
    int32_t word  # its number among the tokens' words, or -1 for a pair
    int32_t row  # of the table, or -1 for a word that counts by its pieces
    int32_t count
    float part  # of one output's score, for each of its tokens


cdef struct Pass:
    # The tokens, and scratch for one text at a time.
    const WordTable* words
    const int32_t* numbers
    const uint8_t* links
    int32_t* word_rows  # for each word: its row plus 2, or 0 until it is looked up
    int32_t* word_places  # for each word: the place of its latest column
    int32_t* slots  # open addressing for pairs: a column's place plus 1, or 0
    size_t mask
    Column* columns
    int32_t n_columns
    int32_t* places  # for each token: the column of its word, and that of the pair which it ends
    float* z  # the weighted sum of the words' vectors


cdef inline size_t slots_for(size_t n_entries) noexcept nogil:
    cdef size_t n_slots = 64
    while n_slots < 4 * n_entries:
        n_slots *= 2
    return n_slots


cdef inline int32_t count_word(Pass* p, int32_t word, int32_t row) noexcept nogil:
    """Count one token, and return its column's place. A place from an earlier text shows itself
    by holding another word, so nothing is cleared, and there is no branch to guess."""
    cdef int32_t place = p.word_places[word]
    p.columns[p.n_columns] = Column(word, row, 0, 0)
    cdef bint is_new = (place >= p.n_columns) | (p.columns[place].word != word)
    place = p.word_places[word] = p.n_columns if is_new else place
    p.n_columns += is_new
    p.columns[place].count += 1
    return place


cdef inline int32_t count_pair(Pass* p, int32_t row) noexcept nogil:
    cdef size_t i = stir(row ^ TABLE_SEED)
    while p.slots[i & p.mask] and p.columns[p.slots[i & p.mask] - 1].row != row:
        i += 1
    if p.slots[i & p.mask] == 0:
        p.columns[p.n_columns] = Column(-1, row, 0, 0)
        p.n_columns += 1
        p.slots[i & p.mask] = p.n_columns
    p.columns[p.slots[i & p.mask] - 1].count += 1
    return p.slots[i & p.mask] - 1


cdef inline float sublinear(int32_t count) noexcept nogil:
    return 1 if count == 1 else 1 + logf(count)


cdef inline float inverse_root(double square) noexcept nogil:
    return 1 / sqrtf(<float>square) if square > 0 else 1


@cython.final
cdef class WordingScorer:
    """The table's rows are the words, which include their pieces, then the pairs, the pieces and
    the vectors' dimensions. The caller checks the sizes."""
    cdef Keys words, pairs, pieces, with_vectors
    cdef const float[:, ::1] table
    cdef const float[::1] squared_norms  # n_t of each row but the dimensions
    cdef const int8_t[:, ::1] vectors
    cdef const float[::1] vector_weights  # v_t of each known word, and last that of any other
    cdef Py_ssize_t piece_size

    def __init__(self, keys, table, squared_norms, vectors, vector_weights, piece_size):
        self.words, self.pairs, self.pieces, self.with_vectors = keys
        self.table, self.squared_norms, self.piece_size = table, squared_norms, piece_size
        self.vectors, self.vector_weights = vectors, vector_weights

    def score(self, tokens, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] result,
              const int64_t[::1] outputs=None):
        """Write these texts' rows of scores or, given an output for each text, a row for each
        token with its part of that score."""
        cdef Words words = tokens.words
        cdef const int32_t[::1] numbers = tokens.numbers
        cdef const uint8_t[::1] links = tokens.links
        cdef const int64_t[::1] starts = tokens.starts
        cdef Py_ssize_t d, longest = 0, n_dimensions = self.vectors.shape[1]
        cdef bint by_token = outputs is not None
        for d in range(start, stop):
            longest = max(longest, starts[d + 1] - starts[d])
        cdef Py_ssize_t most = min(2 * longest, words.table.size + self.pairs.size) + 1
        cdef Py_ssize_t n_slots = slots_for(min(longest, self.pairs.size))
        cdef int32_t* block = <int32_t*>zeros(
            2 * words.table.size + n_slots + 4 * most + 2 * longest + n_dimensions
            + self.table.shape[1], 4)
        cdef Pass p
        p.words, p.numbers, p.links, p.word_rows = &words.table, &numbers[0], &links[0], block
        p.word_places, p.slots = block + words.table.size, block + 2 * words.table.size
        p.columns = <Column*>(p.slots + n_slots)
        p.places = <int32_t*>(p.columns + most)
        p.z = <float*>(p.places + 2 * longest)
        with nogil:
            for d in range(start, stop):
                p.mask = slots_for(min(starts[d + 1] - starts[d], self.pairs.size)) - 1
                self.count_text(&p, starts[d], starts[d + 1])
                self.sum_vectors(&p)
                if by_token:
                    self.share_out(&p, starts[d], starts[d + 1], outputs[d], &result[0, 0])
                else:
                    self.add_up(&p, p.z + n_dimensions, &result[d, 0])
        PyMem_RawFree(block)

    cdef inline void count_text(self, Pass* p, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        cdef uint64_t keys[PAIRS_AT_ONCE]
        cdef int32_t pairs[PAIRS_AT_ONCE]
        cdef int32_t* places[PAIRS_AT_ONCE]
        cdef Py_ssize_t i, n, t = first
        cdef int32_t word, row, before
        memset(p.slots, 0, (p.mask + 1) * sizeof(int32_t))
        p.n_columns = 0
        while t < end:
            n = 0
            while t < end and n < PAIRS_AT_ONCE:
                word = p.numbers[t]
                if p.word_rows[word] == 0:
                    p.word_rows[word] = self.words.slot_of(word_key(p.words, word)).entry + 1
                row, before = p.word_rows[word] - 2, p.word_rows[p.numbers[t - p.links[t]]] - 2
                keys[n] = <uint64_t>before << 32 | <uint32_t>row
                prefetch(self.pairs.first_slot(keys[n]))
                places[n] = p.places + 2 * (t - first) + 1
                (places[n] - 1)[0], places[n][0] = count_word(p, word, row), -1
                n += (p.links[t] != 0) & ((row | before) >= 0)
                t += 1
            self.pairs.look_up(keys, n, pairs)
            for i in range(n):
                if pairs[i] >= 0:
                    row = <int32_t>self.words.size + pairs[i]
                    prefetch(&self.table[row, 0])
                    prefetch(&self.squared_norms[row])
                    places[i][0] = count_pair(p, row)

    cdef inline double add_column(self, const Pass* p, const Column* column, Py_ssize_t first,
                                  Py_ssize_t n_outputs, float* sums) noexcept nogil:
        """Add u_t Σ W_f over its features, for some outputs. Returns u_t² n_t."""
        cdef uint32_t characters[LONGEST_SPELLING + 2]
        cdef uint64_t keys[LONGEST_SPELLING + 2]
        cdef int32_t rows[LONGEST_SPELLING + 2]
        cdef Py_ssize_t i, c, n = 1, offset = 0
        cdef float value = sublinear(column.count), squared_norm = 0
        cdef const float* weights
        rows[0], keys[0] = column.row, 0  # or GCC warns that the keys may be unset
        if column.row < 0:
            n = write_pieces(characters, spell(p.words, column.word, characters),
                             self.piece_size, self.piece_size, keys)
            self.pieces.look_up(keys, n, rows)
            offset = self.words.size + self.pairs.size
        for i in range(n):
            if rows[i] >= 0:
                weights = &self.table[offset + rows[i], first]
                squared_norm += self.squared_norms[offset + rows[i]]
                for c in range(n_outputs):
                    sums[c] += value * weights[c]
        return value * value * squared_norm

    cdef inline float add_vector(self, const Pass* p, const Column* column, Py_ssize_t output,
                                 float* z) noexcept nogil:
        """Add u_t v_t e_t to z or, with no z, return its product with an output's weights."""
        if column.word < 0 or self.with_vectors.size == 0:
            return 0
        cdef Py_ssize_t k, entry = self.with_vectors.slot_of(word_key(p.words, column.word)).entry
        cdef float total = 0, weight = sublinear(column.count) * self.vector_weights[
            column.row if column.row >= 0 else self.words.size]
        for k in range(self.vectors.shape[1] if entry else 0):
            if z != NULL:
                z[k] += weight * self.vectors[entry - 1, k]
            else:
                total += (self.vectors[entry - 1, k]
                          * self.table[self.squared_norms.shape[0] + k, output])
        return weight * total

    cdef inline void sum_vectors(self, Pass* p) noexcept nogil:
        cdef Py_ssize_t j
        memset(p.z, 0, self.vectors.shape[1] * sizeof(float))
        for j in range(p.n_columns if self.with_vectors.size else 0):
            self.add_vector(p, p.columns + j, 0, p.z)

    cdef inline float inverse_length(self, const float* z) noexcept nogil:
        cdef double square = 0
        cdef Py_ssize_t k
        for k in range(self.vectors.shape[1]):
            square += z[k] * z[k]
        return inverse_root(square)

    cdef inline void add_up(self, const Pass* p, float* sums, double* scores) noexcept nogil:
        cdef Py_ssize_t j, k, c, n_outputs = self.table.shape[1]
        cdef double squared_norm = 0
        memset(sums, 0, n_outputs * sizeof(float))
        for j in range(p.n_columns):
            squared_norm += self.add_column(p, p.columns + j, 0, n_outputs, sums)
        cdef float factor = inverse_root(squared_norm), by_length = self.inverse_length(p.z)
        for c in range(n_outputs):
            sums[c] *= factor
        for k in range(self.vectors.shape[1]):
            for c in range(n_outputs):
                sums[c] += p.z[k] * by_length * self.table[self.squared_norms.shape[0] + k, c]
        for c in range(n_outputs):
            scores[c] = sums[c]

    cdef inline void share_out(self, Pass* p, Py_ssize_t first, Py_ssize_t end, Py_ssize_t output,
                               double* parts) noexcept nogil:
        """The tokens of a word share its part, and the two tokens of a pair share the pair's."""
        cdef Py_ssize_t j, t
        cdef double squared_norm = 0
        cdef Column* column
        for j in range(p.n_columns):
            squared_norm += self.add_column(p, p.columns + j, output, 1, &p.columns[j].part)
        cdef float factor = inverse_root(squared_norm), by_length = self.inverse_length(p.z)
        for j in range(p.n_columns):
            column = p.columns + j
            column.part = (factor * column.part
                           + by_length * self.add_vector(p, column, output, NULL)) / column.count
        for t in range(first, end):
            parts[t] = p.columns[p.places[2 * (t - first)]].part
            j = p.places[2 * (t - first) + 1]
            if j >= 0:
                parts[t] += p.columns[j].part / 2
                parts[t - p.links[t]] += p.columns[j].part / 2


def blend_scores(double[:, ::1] scores, double scale, const float[:, ::1] masses,
                 const double[:, ::1] coef):
    """Multiply the wording's scores by `scale`, and add z̄ · coef, which is topics × outputs.

    `masses` are any multiple of each text's z̄, and may be padded.
    """
    cdef Py_ssize_t d, k, c
    cdef double total, share
    with nogil:
        for d in range(scores.shape[0]):
            total = 0
            for k in range(coef.shape[0]):
                total += masses[d, k]
            for c in range(coef.shape[1]):
                scores[d, c] *= scale
            total = 1 / total
            for k in range(coef.shape[0]):
                share = masses[d, k] * total
                for c in range(coef.shape[1]):
                    scores[d, c] += share * coef[k, c]
