cimport numpy as cnp
from libc.stdint cimport uint8_t, uint64_t

from .column cimport Column
from ..values.keys cimport EMPTY_TEXT, Key, field_key


cdef inline Key padded_text_key(const uint8_t* data, size_t length) noexcept nogil:
    """text_key without its branches on the length, for text with 16 readable bytes from its start."""
    cdef Key key = field_key(data, length)
    key.high |= <uint64_t>(length == 0) * EMPTY_TEXT << 56
    return key


# A column read in place from a NumPy array with one item for each row.
cdef class ArrayColumn(Column):
    cdef cnp.ndarray rows
    cdef const uint8_t* data
    cdef Py_ssize_t stride
    cdef Py_ssize_t width  # bytes in an item

    # None, booleans that are true where a row is missing, or a bitmap that is set where it is present.
    cdef cnp.ndarray gaps
    cdef Py_ssize_t first_bit  # the bit of row 0, or -1 if gaps holds booleans

    cdef int hold(self, cnp.ndarray rows) except -1
    # A column of the same kind over these of its rows, with none missing.
    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count)
    # The keys of at most GROUP rows. Missing rows may hold anything, and must not be trusted.
    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil
    # Whether any of at most GROUP rows is missing. If so, flags is 1 for those and 0 for the rest.
    cdef bint find_gaps(self, Py_ssize_t start, Py_ssize_t count, uint8_t* flags) noexcept nogil
