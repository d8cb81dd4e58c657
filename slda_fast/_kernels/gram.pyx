"""The statistics' passes over sparse rows: regressions, and variances by cluster.

A `by_cluster` matrix is clusters × rows, and lists each cluster's rows.
"""

cimport cython

import numpy as np
from scipy import sparse

cdef enum:
    BLOCK = 8  # the sums that are kept in registers at once


cdef class Rows:
    """The arrays of a SciPy matrix in CSR form."""

    cdef const Py_ssize_t[::1] starts
    cdef const int[::1] columns
    cdef const double[::1] values
    cdef Py_ssize_t height, width

    def __init__(self, matrix):
        matrix = matrix.tocsr()
        self.starts = np.ascontiguousarray(matrix.indptr, np.intp)
        self.columns = np.ascontiguousarray(matrix.indices, np.intc)
        self.values = np.ascontiguousarray(matrix.data, np.float64)
        self.height, self.width = matrix.shape


def _check(*sizes):
    if len(set(sizes)) > 1:
        raise ValueError("The shapes differ.")


def cross_products(first, const double[::1] weights, second):
    """Return the dense Xᵀ diag(weights) Y, for two CSR matrices of the same rows."""
    cdef Rows X = Rows(first), Y = Rows(second)
    _check(X.height, len(weights), Y.height)
    result = np.zeros((X.width, Y.width))
    cdef double[:, ::1] sums = result
    cdef Py_ssize_t row, i, j, column
    cdef double weighted
    with nogil:
        for row in range(X.height):
            for i in range(X.starts[row], X.starts[row + 1]):
                weighted, column = weights[row] * X.values[i], X.columns[i]
                for j in range(Y.starts[row], Y.starts[row + 1]):
                    sums[column, Y.columns[j]] += weighted * Y.values[j]
    return result


def cluster_moments(matrix, by_cluster, const double[::1] first, const double[::1] second):
    """Return sums over the clusters, for each column.

    A and B are a cluster's totals of the column under the two weights, and a and b those of the
    weights alone. The sums are of A, B, AA, AB, BB, Aa, Ab, Ba and Bb.
    """
    cdef Rows X = Rows(matrix), members = Rows(by_cluster)
    _check(X.height, members.width, len(first), len(second))
    result = np.zeros((X.width, 9))
    cdef double[:, ::1] sums = result, totals = np.zeros((X.width, 2))
    cdef Py_ssize_t cluster, member, row, i, k
    cdef double A, B, a, b
    cdef double* own
    with nogil:
        for cluster in range(members.height):
            a = b = 0
            for member in range(members.starts[cluster], members.starts[cluster + 1]):
                row = members.columns[member]
                if first[row] or second[row]:
                    a, b = a + first[row], b + second[row]
                    for i in range(X.starts[row], X.starts[row + 1]):
                        k, A, B = X.columns[i], first[row] * X.values[i], second[row] * X.values[i]
                        totals[k, 0], totals[k, 1] = totals[k, 0] + A, totals[k, 1] + B
                        # Added row by row, equal counts give equal shares to the last bit.
                        sums[k, 0], sums[k, 1] = sums[k, 0] + A, sums[k, 1] + B
            if not (a or b):
                continue
            # A column's first visit empties its totals, so that later ones add nothing.
            for member in range(members.starts[cluster], members.starts[cluster + 1]):
                row = members.columns[member]
                for i in range(X.starts[row], X.starts[row + 1]):
                    k = X.columns[i]
                    A, B, own = totals[k, 0], totals[k, 1], &sums[k, 0]
                    totals[k, 0] = totals[k, 1] = 0
                    own[2], own[3], own[4] = own[2] + A * A, own[3] + A * B, own[4] + B * B
                    own[5], own[6] = own[5] + A * a, own[6] + A * b
                    own[7], own[8] = own[7] + B * a, own[8] + B * b
    return result.T


def mention_columns(
    counts,
    lengths,
    const double[::1] n_clauses,
    const Py_ssize_t[::1] parents,
    is_measured,
    is_column,
):
    """Return the three matrices of `Coding.columns`, for two masks of the terms."""
    cdef Rows found = Rows(counts), own = Rows(lengths)
    _check(found.height, own.height, len(n_clauses))
    _check(found.width, own.width, len(parents), len(is_measured), len(is_column))
    cdef const Py_ssize_t[::1] measured_as = np.cumsum(is_measured, dtype=np.intp) * is_measured - 1
    cdef const Py_ssize_t[::1] column_of = np.cumsum(is_column, dtype=np.intp) * is_column - 1
    cdef const Py_ssize_t[::1] n_children = np.bincount(np.add(parents, 1), None, own.width + 1)[1:]
    cdef Py_ssize_t last = np.count_nonzero(is_column), n_rows = own.height
    cdef Py_ssize_t n_found = len(found.columns), n_own = len(own.columns)
    cdef Writer values = Writer(n_rows, n_own + n_rows), mentioned = Writer(n_rows, n_found)
    cdef Writer added = Writer(n_found, 2 * n_found + n_own)
    cdef double[::1] length_of = np.zeros(own.width)
    cdef Py_ssize_t row, i, j, term
    cdef double length
    with nogil:
        for row in range(n_rows):
            for j in range(own.starts[row], own.starts[row + 1]):
                if column_of[own.columns[j]] >= 0:
                    length_of[own.columns[j]] = own.values[j]
                    values.add(column_of[own.columns[j]], 1)
            values.add(last, n_clauses[row] - 1)
            values.end_row()
            for i in range(found.starts[row], found.starts[row + 1]):
                term = found.columns[i]
                if measured_as[term] < 0:
                    continue
                mentioned.add(measured_as[term], 1)
                length = length_of[term]
                added.add(column_of[term], length > 0)
                if n_children[term]:
                    for j in range(own.starts[row], own.starts[row + 1]):
                        if parents[own.columns[j]] == term:
                            length += length_of[own.columns[j]]
                            added.add(column_of[own.columns[j]], length_of[own.columns[j]] > 0)
                # No text is empty, so one with no other clause is compared with one of one clause.
                added.add(last, min(length, n_clauses[row] - 1))
                added.end_row()
            mentioned.end_row()
            for j in range(own.starts[row], own.starts[row + 1]):
                length_of[own.columns[j]] = 0
    n_measured = np.count_nonzero(is_measured)
    return values.matrix(last + 1), mentioned.matrix(n_measured), added.matrix(last + 1)


@cython.final
cdef class Writer:
    """Fills a CSR matrix in order, within bounds on its rows and entries. It leaves out zeros."""

    cdef Py_ssize_t[::1] starts
    cdef int[::1] columns
    cdef double[::1] values
    cdef Py_ssize_t height, size

    def __init__(self, most_rows, most_entries):
        self.starts = np.zeros(most_rows + 1, np.intp)
        self.columns, self.values = np.empty(most_entries, np.intc), np.empty(most_entries)

    cdef inline void add(self, Py_ssize_t column, double value) noexcept nogil:
        if value:
            self.columns[self.size], self.values[self.size] = <int>column, value
            self.size += 1

    cdef inline void end_row(self) noexcept nogil:
        self.height += 1
        self.starts[self.height] = self.size

    cdef matrix(self, width):
        values, columns = np.asarray(self.values), np.asarray(self.columns)
        starts = np.asarray(self.starts)[: self.height + 1]
        parts = values[: self.size], columns[: self.size], starts
        return sparse.csr_matrix(parts, (self.height, width))


@cython.final
cdef class Patterns:
    """The distinct rows X of a regression: sparse columns, and then a 1 for the row's level."""

    cdef Rows X
    cdef const Py_ssize_t[::1] levels, of_row
    cdef Py_ssize_t width

    def __init__(self, columns, levels, pattern_of_row):
        self.X, self.levels = Rows(columns), np.add(levels, columns.shape[1], dtype=np.intp)
        self.of_row, self.width = pattern_of_row, np.max(self.levels) + 1
        _check(self.X.height, len(levels), pattern_of_row.max() + 1)

    def gram(self, const double[::1] weights, bint with_levels):
        """Return Xᵀ diag(weights) X among the columns, above that of the levels with them."""
        cdef Rows X = self.X
        _check(X.height, len(weights))
        result = np.zeros((self.width if with_levels else X.width, X.width))
        cdef double[:, ::1] sums = result
        cdef Py_ssize_t row, i, j, first, end
        cdef double weighted
        cdef double* line
        cdef const int* columns = &X.columns[0]
        cdef const double* values = &X.values[0]
        with nogil:
            for row in range(X.height):
                first, end = X.starts[row], X.starts[row + 1]
                for i in range(first, end):
                    weighted, line = weights[row] * values[i], &sums[columns[i], 0]
                    line[columns[i]] += weighted * values[i] / 2
                    for j in range(first, i):
                        line[columns[j]] += weighted * values[j]
                    if with_levels:
                        sums[self.levels[row], columns[i]] += weighted
        result[: X.width] += result[: X.width].T
        return result

    def project(self, const double[::1] values):
        """Return Xᵀ values."""
        cdef Rows X = self.X
        _check(X.height, len(values))
        result = np.zeros(self.width)
        cdef double[::1] sums = result
        cdef Py_ssize_t row, i
        with nogil:
            for row in range(X.height):
                sums[self.levels[row]] += values[row]
                for i in range(X.starts[row], X.starts[row + 1]):
                    sums[X.columns[i]] += values[row] * X.values[i]
        return result

    def project_entries(self, matrix, const double[::1] values):
        """Return Xᵀ Y over all the rows, where Y has these values in the entries of `matrix`."""
        cdef Rows X = self.X, Y = Rows(matrix)
        _check(Y.height, len(self.of_row))
        _check(len(Y.values), len(values))
        result = np.zeros((Y.width, self.width))
        cdef double[:, ::1] sums = result
        cdef Py_ssize_t row, pattern, i, j
        cdef double value
        cdef double* line
        with nogil:
            for row in range(Y.height):
                pattern = self.of_row[row]
                for j in range(Y.starts[row], Y.starts[row + 1]):
                    value, line = values[j], &sums[Y.columns[j], 0]
                    line[self.levels[pattern]] += value
                    for i in range(X.starts[pattern], X.starts[pattern + 1]):
                        line[X.columns[i]] += value * X.values[i]
        return result.T

    def predict(self, const double[::1] coefficients):
        """Return X coefficients."""
        cdef Rows X = self.X
        _check(self.width, len(coefficients))
        result = np.empty(X.height)
        cdef double[::1] predictions = result
        cdef Py_ssize_t row, i
        cdef double total
        with nogil:
            for row in range(X.height):
                total = coefficients[self.levels[row]]
                for i in range(X.starts[row], X.starts[row + 1]):
                    total += X.values[i] * coefficients[X.columns[i]]
                predictions[row] = total
        return result

    def side_squares(
        self,
        coefficients,
        mentioned,
        by_cluster,
        const double[::1] weights,
        const double[::1] squares,
    ):
        """Return Σ squares · (X B)² over the rows, and Σ (Σ weights · X B)² over the clusters.

        The result is sides × those two × the columns of B. The first side has the entries of
        `mentioned`, and the second the rest.
        """
        cdef const double[:, ::1] B = self._padded(coefficients, mentioned, by_cluster)
        cdef Rows M = Rows(mentioned), members = Rows(by_cluster)
        _check(M.height, len(weights), len(squares))
        result = np.zeros((2, 2, M.width))
        cdef double[:, :, ::1] sums = result
        cdef double[::1] line = np.zeros(B.shape[1])
        cdef double[::1] inside = np.zeros(M.width), outside = np.zeros(M.width)
        cdef Py_ssize_t cluster, member, row, i, k
        cdef double weight, square
        with nogil:
            for cluster in range(members.height):
                for member in range(members.starts[cluster], members.starts[cluster + 1]):
                    row = members.columns[member]
                    weight, square = weights[row], squares[row]
                    self._predict_row(row, &B[0, 0], B.shape[1], &line[0])
                    for i in range(M.starts[row], M.starts[row + 1]):
                        k = M.columns[i]
                        sums[0, 0, k] += square * line[k] * line[k]
                        inside[k] += weight * line[k]
                        line[k] = 0
                    for k in range(M.width):
                        sums[1, 0, k] += square * line[k] * line[k]
                        outside[k] += weight * line[k]
                _add_squares(&inside[0], M.width, &sums[0, 1, 0])
                _add_squares(&outside[0], M.width, &sums[1, 1, 0])
        return result

    def score_squares(
        self,
        coefficients,
        mentioned,
        by_cluster,
        const double[::1] residuals,
        const double[::1] of_entries,
        blocks,
    ):
        """Return the squares of the clusters' scores, summed, and the scores' sums by block.

        A cluster's scores are Σ residuals · X B over its rows, plus a value for each of their
        entries in `mentioned`. `blocks` is clusters × blocks.
        """
        cdef const double[:, ::1] B = self._padded(coefficients, mentioned, by_cluster)
        cdef Rows M = Rows(mentioned), members = Rows(by_cluster), pooled = Rows(blocks)
        _check(M.height, len(residuals))
        _check(len(M.values), len(of_entries))
        _check(members.height, pooled.height)
        result = np.zeros(M.width), np.zeros((pooled.width, M.width))
        cdef double[::1] squares = result[0], scores = np.zeros(M.width)
        cdef double[::1] line = np.zeros(B.shape[1])
        cdef double[:, ::1] by_block = result[1]
        cdef Py_ssize_t cluster, member, row, i, k
        cdef double residual
        with nogil:
            for cluster in range(members.height):
                for member in range(members.starts[cluster], members.starts[cluster + 1]):
                    row = members.columns[member]
                    residual = residuals[row]
                    self._predict_row(row, &B[0, 0], B.shape[1], &line[0])
                    for k in range(M.width):
                        scores[k] += residual * line[k]
                    for i in range(M.starts[row], M.starts[row + 1]):
                        scores[M.columns[i]] += of_entries[i]
                for i in range(pooled.starts[cluster], pooled.starts[cluster + 1]):
                    for k in range(M.width):
                        by_block[pooled.columns[i], k] += scores[k]
                _add_squares(&scores[0], M.width, &squares[0])
        return result

    def _padded(self, coefficients, mentioned, by_cluster):
        _check(coefficients.shape, (self.width, mentioned.shape[1]))
        _check(len(self.of_row), mentioned.shape[0], by_cluster.shape[1])
        padded = np.zeros((self.width, (mentioned.shape[1] + BLOCK - 1) // BLOCK * BLOCK))
        padded[:, : mentioned.shape[1]] = coefficients
        return padded

    cdef inline void _predict_row(
        self, Py_ssize_t row, const double* B, Py_ssize_t width, double* line
    ) noexcept nogil:
        cdef Py_ssize_t pattern = self.of_row[row], block, i, k
        cdef double sums[BLOCK]
        cdef const double* part
        for block in range(width // BLOCK):
            part = B + self.levels[pattern] * width + block * BLOCK
            for k in range(BLOCK):
                sums[k] = part[k]
            for i in range(self.X.starts[pattern], self.X.starts[pattern + 1]):
                part = B + self.X.columns[i] * width + block * BLOCK
                for k in range(BLOCK):
                    sums[k] += self.X.values[i] * part[k]
            for k in range(BLOCK):
                line[block * BLOCK + k] = sums[k]


cdef inline void _add_squares(double* values, Py_ssize_t size, double* squares) noexcept nogil:
    """Add the values' squares, and clear the values."""
    cdef Py_ssize_t k
    for k in range(size):
        squares[k] += values[k] * values[k]
        values[k] = 0
