"""A sparse regression's sums of products: its Hessian, and its sandwich variances."""

import numpy as np


cdef class Rows:
    """The arrays of a SciPy matrix in CSR form. Entries in the same place add up."""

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


def cross_products(first, const double[::1] weights, second):
    """Return the dense Xᵀ diag(weights) Y, for two CSR matrices of the same rows."""
    cdef Rows X = Rows(first), Y = Rows(second)
    if not X.height == len(weights) == Y.height:
        raise ValueError("The numbers of rows differ.")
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


def column_squares(rows, const double[:, ::1] B, added):
    """Return the sum of squares of each column of X B + A, for CSR matrices X and A.

    The dense product would be larger than the caches, so it is made a row at a time.
    """
    cdef Rows X = Rows(rows), A = Rows(added)
    if (X.height, X.width, B.shape[1]) != (A.height, B.shape[0], A.width):
        raise ValueError("The shapes differ.")
    cdef Py_ssize_t row, i, k, column, width = A.width
    result = np.zeros(width)
    cdef double[::1] squares = result, line = np.zeros(width)
    cdef double value
    with nogil:
        for row in range(X.height):
            for i in range(X.starts[row], X.starts[row + 1]):
                value, column = X.values[i], X.columns[i]
                for k in range(width):
                    line[k] += value * B[column, k]
            for i in range(A.starts[row], A.starts[row + 1]):
                line[A.columns[i]] += A.values[i]
            for k in range(width):
                squares[k] += line[k] * line[k]
                line[k] = 0
    return result
