from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp

from ..values.arena cimport Arena
from ..base.bits cimport load64
from ..values.keys cimport Key
from ..base.memory cimport Buffer


cpdef enum:
    PADDING = 128  # bytes after the data that a scanner may read, whatever they hold


# The base of every format. It does no I/O: given bytes, it says how far it got.
cdef class Scanner:
    cdef readonly tuple columns  # a KeyColumn for each wanted field, valid until the next scan
    cdef readonly Py_ssize_t rows  # of the last scan
    cdef readonly bint ascii  # True only if every value of the last scan is ASCII
    cdef public int64_t lines  # lines consumed so far
    cdef readonly int64_t skipped  # records left out so far
    cdef readonly list skipped_lines  # the first few of their line numbers, from 1
    cdef bint strict  # a bad record is an error, not skipped
    cdef Arena arena  # for values that had to be rewritten; reset by each scan
    cdef Buffer outputs  # of Key*: where each column's keys go
    cdef Py_ssize_t width, capacity

    # Turns the whole records of data into rows, and returns the bytes they took. It adds to rows and
    # lines, and sets ascii if it knows. With final, the data ends the last record.
    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil
    # Makes room for this many rows in all. It moves the outputs.
    cdef int reserve_rows(self, Py_ssize_t rows) except -1 nogil
    # Skips the record on this line, or raises BadRecord if strict.
    cdef int reject(self, int64_t line, const char* cause) except -1 nogil


cdef inline Py_ssize_t after_filler(const uint8_t* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Pass over byte-order marks, which joined files keep, and the zeros left by a crash or a truncation."""
    while at < end:
        if end - at >= 8 and load64(text + at) == 0:
            at += 8
        elif text[at] == 0:
            at += 1
        elif end - at >= 3 and memcmp(text + at, b"\xef\xbb\xbf", 3) == 0:
            at += 3
        else:
            break
    return at


cdef inline Key* output(Scanner scanner, Py_ssize_t column) noexcept nogil:
    return (<Key**>scanner.outputs.data)[column]
