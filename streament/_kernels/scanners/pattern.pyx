"""Lines whose columns are the named groups of a regular expression."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from ..values.keys cimport field_key
from .lines cimport NO_RECORD, ROW, LineFormatScanner, put


@cython.final
cdef class PatternScanner(LineFormatScanner):
    """A line that does not hold the pattern is no record. A group that is empty or unused is missing."""

    cdef object search
    cdef list groups

    def __init__(self, pattern, fields, bint strict):
        LineFormatScanner.__init__(self, len(fields), strict)
        self.search, self.groups = pattern.search, [pattern.groupindex[field] for field in fields]
        self.complaint = b"the line does not match pattern="

    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        with gil:  # once, and not for every line
            return LineFormatScanner.parse(self, data, size, final)

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        pass

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        with gil:
            return self.match_line(self.text + start, end - start)

    cdef int match_line(self, const uint8_t* data, Py_ssize_t size) except -1:
        cdef str line = PyUnicode_DecodeUTF8(<const char*>data, size, "surrogateescape")
        cdef Py_ssize_t column, first, last
        cdef uint8_t* copy
        cdef bytes value
        match = self.search(line)
        if match is None:
            return NO_RECORD
        for column in range(self.width):
            if len(line) == size:  # one byte a character, so the value can stay where it is
                first, last = match.span(self.groups[column])
                put(self, column, field_key(data + max(first, 0), last - first))
            else:
                value = (match[self.groups[column]] or "").encode("utf-8", "surrogateescape")
                copy = self.arena.take(len(value))
                memcpy(copy, <const char*>value, len(value))
                put(self, column, field_key(copy, len(value)))
        return ROW
