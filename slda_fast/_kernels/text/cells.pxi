# The cells of delimited text, and the numbers in them. Python's csv module, whose rules these are,
# takes a call for each character.

from cpython.conversion cimport PyOS_string_to_double
from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport NAN, fabs


cdef int read_row(str line, lines, char separator, bint has_quotes, bint is_padded,
                  list cells) except -1:
    """Append the cells of the row that starts with `line`, and return how many lines it takes."""
    cdef Py_ssize_t size
    cdef const char* at = PyUnicode_AsUTF8AndSize(line, &size)
    cdef const char* end = at + size
    cdef const char* mark
    cdef int n_lines = 1
    cdef list pieces
    if size == 0 or at[0] == c"\n" or at[0] == c"\r":
        return 1
    while True:
        while is_padded and at[0] == c" ":  # Python ends every string with a 0
            at += 1
        if not (has_quotes and at[0] == c'"'):
            mark = <const char*>memchr(at, separator, end - at)
            if mark == NULL:
                mark = end
                while mark > at and ((mark - 1)[0] == c"\n" or (mark - 1)[0] == c"\r"):
                    mark -= 1
            cells.append(PyUnicode_DecodeUTF8(at, mark - at, NULL))
        else:
            pieces, at = [], at + 1
            while True:
                mark = <const char*>memchr(at, c'"', end - at)
                if mark == NULL:
                    pieces.append(PyUnicode_DecodeUTF8(at, end - at, NULL))
                    line = next(lines, None)
                    if line is None:
                        raise EOFError("unexpected end of data")
                    at, n_lines = PyUnicode_AsUTF8AndSize(line, &size), n_lines + 1
                    end = at + size
                elif mark[1] == c'"':
                    pieces.append(PyUnicode_DecodeUTF8(at, mark + 1 - at, NULL))
                    at = mark + 2
                else:
                    break
            pieces.append(PyUnicode_DecodeUTF8(at, mark - at, NULL))
            cells.append("".join(pieces))
            mark += 1
            if mark < end and mark[0] != separator and mark[0] != c"\n" and mark[0] != c"\r":
                raise EOFError(f"'{chr(separator)}' expected after '\"'")
        if mark == end or mark[0] != separator:
            return n_lines
        at = mark + 1


def delimited_rows(lines, Py_ssize_t n_rows, Py_ssize_t width, char separator, bint has_quotes,
                   bint is_padded):
    """Read up to `n_rows` rows from an iterator of lines, as a strict `csv.reader` does.

    Return the cells, cut or padded to `width` a row; the rows that need a closer look; the number
    of lines of them all; and the fault in the next row's quotes, if that stopped the reading.
    A row needs a closer look if it has another width, several lines or a cell that starts with an
    apostrophe, or if it may be blank. It is given as its place, first line, lines and own cells.
    """
    cdef list cells = [], odd = []
    cdef Py_ssize_t row, i, start, n_lines = 0
    cdef int n_own
    cdef bint is_filled, is_guarded
    cdef Py_UCS4 first
    for row in range(n_rows):
        line, start = next(lines, None), len(cells)
        if line is None:
            break
        try:
            n_own = read_row(line, lines, separator, has_quotes, is_padded, cells)
        except EOFError as fault:
            return cells[:start], odd, n_lines, str(fault)
        is_filled = is_guarded = False
        for i in range(start, len(cells)):
            if len(<str>cells[i]):
                first = (<str>cells[i])[0]
                is_filled |= not Py_UNICODE_ISSPACE(first)
                is_guarded |= first == "'"
        if len(cells) != start + width or n_own > 1 or is_guarded or not is_filled:
            odd.append((row, n_lines, n_own, cells[start:]))
            cells += [""] * (start + width - len(cells))
            del cells[start + width:]
        n_lines += n_own
    return cells, odd, n_lines, None


def plain_numbers(list cells):
    """The values of cells that are empty or just as programs write a number, and whether any has
    a point; or else None.

    It is a short cut for a long column. It leaves to the other rules any that may hold codes or
    versions, such as 007, 8.10 or 16 digits.
    """
    found = np.empty(len(cells))
    cdef double[::1] values = found
    cdef Py_ssize_t row, i, size, point, n_digits
    cdef const char* text
    cdef double digits, scale
    cdef bint is_negative, has_fraction, has_point = False
    for row in range(len(cells)):
        size = PyUnicode_GetLength(cells[row])  # which refuses anything but a string
        if not PyUnicode_IS_ASCII(cells[row]):
            return None
        text = <char*>PyUnicode_DATA(cells[row])
        is_negative, has_fraction, point, digits, scale = text[0] == c"-", False, -1, 0, 1
        for i in range(is_negative, size):
            if text[i] == c"." and point < 0:
                point, has_point = i, True
            elif c"0" <= text[i] <= c"9":
                digits = 10 * digits + (text[i] - c"0")
                if point >= 0:
                    scale, has_fraction = 10 * scale, has_fraction or text[i] != c"0"
            else:
                return None
        n_digits = size - is_negative - (point >= 0)
        if size == 0:
            values[row] = NAN
        elif n_digits == 0 or (has_fraction and text[size - 1] == c"0"):
            return None
        elif text[0] == c"0" and size > 1 and point != 1:
            return None
        elif n_digits <= 15:  # both are exact, so their quotient is the nearest float
            values[row] = (-digits if is_negative else digits) / scale
        else:
            values[row] = PyOS_string_to_double(text, NULL, NULL)
            if fabs(values[row]) >= 1e15:
                return None
    return found, has_point
