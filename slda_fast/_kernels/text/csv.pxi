# Columns of strings as the lines of a CSV file. Python's csv module copies a character at a time.

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


def csv_lines(list columns, char separator):
    """The rows in UTF-8, each ended by CR LF, with quotes only around the cells that need them."""
    cdef Py_ssize_t row, column, i, size, n = 0, room = 0, n_columns = len(columns)
    cdef char* lines = NULL
    cdef const char* cell
    cdef bint has_quote, is_quoted
    try:
        for row in range(len(columns[0]) if columns else 0):
            for column in range(n_columns):
                text = (<list?>columns[column])[row]
                size = PyUnicode_GetLength(text)  # which refuses anything but a string
                if PyUnicode_IS_ASCII(text):
                    cell = <char*>PyUnicode_DATA(text)
                else:
                    encoded = <bytes>str.encode(text, "utf-8", "backslashreplace")
                    cell, size = encoded, len(encoded)
                size = max(size, 0)  # or GCC warns of a negative size
                if n + 2 * size + 4 > room:
                    room = 2 * (n + 2 * size + 4)
                    lines = <char*>resized(lines, room)
                has_quote = memchr(cell, c'"', size) != NULL
                is_quoted = (has_quote or memchr(cell, separator, size) != NULL
                             or memchr(cell, c"\n", size) != NULL
                             or memchr(cell, c"\r", size) != NULL
                             or size == 0 and n_columns == 1)  # since an empty line is no row
                lines[n] = c'"'
                n += is_quoted
                if not has_quote:
                    memcpy(lines + n, cell, size)
                    n += size
                else:
                    for i in range(size):
                        lines[n], lines[n + 1] = cell[i], c'"'
                        n += 1 + (cell[i] == c'"')
                lines[n], lines[n + is_quoted] = c'"', separator
                n += is_quoted + 1
            lines[n - 1], lines[n] = c"\r", c"\n"
            n += 1
        return lines[:n] if n else b""
    finally:
        PyMem_RawFree(lines)


def rows_starting_oddly(list cells):
    """The places of the strings that start with neither a letter nor a digit, as a formula does."""
    cdef Py_ssize_t row
    return [row for row in range(len(cells))
            if PyUnicode_GetLength(cells[row]) and not (<str>cells[row])[0].isalnum()]
