from libc.stdint cimport uint8_t

from .structure cimport Dialect


cdef enum Quoting:  # of one record
    SOUND
    LOOSE  # text follows a closing quote on the line where it opened
    TORN  # text follows a closing quote on a later line
    UNCLOSED
    UNFINISHED  # the data ends before the record shows which

cdef struct Record:
    Quoting quoting
    Py_ssize_t length  # with its line end; if it is torn, up to there
    bint has_backslash_quote
    bint joins_rows  # it has several lines, and without quotes the first and the last would be full rows


# Reads the record at data a byte at a time. With final, the data ends it.
cdef Record inspect_record(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t size, bint final, Py_ssize_t field_count
) noexcept nogil
