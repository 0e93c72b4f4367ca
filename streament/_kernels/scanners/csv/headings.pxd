from libc.stdint cimport uint8_t, uint32_t

from .structure cimport Dialect
from ...base.memory cimport Buffer


cdef enum:
    PREFIXES = 1 << 13  # a first byte, and the five bits of the second that tell letters apart
    ABSENT = 1 << 30  # the position of a column that a later header lacks

cdef enum Match:
    NO_HEADER
    SAME_HEADER
    OTHER_ORDER

cdef struct Text:
    const uint8_t* data
    Py_ssize_t length

# One record. Its field i lies between separators[i] and separators[i + 1].
cdef struct Fields:
    const uint8_t* data
    const uint32_t* separators
    Py_ssize_t count


# The lines among a table's rows that are none: its header again, titles and comments.
# It serves one scanner.
cdef class Headings:
    cdef Dialect dialect
    cdef object owners  # of the bytes that line and names point into
    cdef Text line
    cdef Buffer names  # of Text
    cdef Py_ssize_t name_count
    cdef Buffer order  # of uint32: after OTHER_ORDER, the position of each name
    cdef bint may_reorder
    cdef Py_ssize_t title_lines, title_fields
    cdef object is_title
    cdef uint8_t may_start[PREFIXES]  # by prefix_of: whether a record that starts so may be no row

    cdef int expect(self, bytes start) except -1
    cdef Match match(self, Fields record) noexcept nogil
    cdef bint is_blank(self, Fields record) noexcept nogil
    # Number signs, a space and words. Delimiters only pad it or, unless it fits the table, are punctuation.
    cdef bint is_comment(self, Fields record, bint fits) noexcept nogil
    # Whether it would be a title, if a header followed.
    cdef bint may_be_title(self, Fields record) except -1 nogil


cdef inline uint32_t prefix_of(const uint8_t* text) noexcept nogil:
    return (text[0] | <uint32_t>text[1] << 8) & (PREFIXES - 1)
