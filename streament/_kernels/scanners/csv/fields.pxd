from libc.stdint cimport uint8_t, uint32_t

from .structure cimport Dialect
from ...values.keys cimport Key


cdef struct Row:
    uint32_t first  # the index of the separator before its first field
    uint32_t fields

# One field of a run of rows, and where its keys go.
cdef struct Field:
    const uint8_t* data
    const uint32_t* separators  # moved on by the position
    uint32_t position
    const Row* rows
    Py_ssize_t count
    Key* keys


# Writes keys from this row on, and returns the first row whose field is absent or must be trimmed or
# rewritten. Given is_special, by byte, it is quicker but also stops at long and quoted fields.
cdef Py_ssize_t read_fields(
    const Field* field, Py_ssize_t row, const Dialect* dialect, bint rewrites, const uint8_t* is_special
) noexcept nogil

# Copies what stood between two quotes, and returns its length, or -1 if a quote in it is single.
cdef Py_ssize_t undouble_quotes(
    const uint8_t* text, Py_ssize_t length, uint8_t quote, uint8_t* out
) noexcept nogil

# Copies any field's value, a byte at a time, and returns its length.
cdef Py_ssize_t unquote(
    const Dialect* dialect, const uint8_t* text, Py_ssize_t length, uint8_t* out
) noexcept nogil
