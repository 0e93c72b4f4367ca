from libc.stdint cimport uint8_t, uint32_t

from ...base.memory cimport Buffer


cdef enum:
    NO_BYTE = 256  # for a quote or an escape that the dialect lacks
    LF = 10
    CR = 13
    SPACE = 32
    BACKSLASH = 92

cdef struct Dialect:
    int delimiter
    int quote
    int escape
    bint trim

# Where the fields and records of a run of bytes end. A CRLF ends at its LF.
cdef struct Structure:
    Buffer separators  # of uint32: one before the start, then each delimiter and line end outside quotes
    Py_ssize_t separator_count
    Buffer ends  # of uint32: the line ends among them
    Py_ssize_t end_count
    bint unclosed  # the data ends inside quotes
    bint rewrites  # some quoted field is more than a pair of quotes around its value
    bint loose_ends  # something other than a separator follows some closing quote
    bint hidden_lines  # some line end may be quoted or escaped
    bint non_ascii


# A record begins at data. Both buffers get room for one more entry.
cdef int find_structure(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t size, Structure* found
) except -1 nogil


cdef inline void end_record_at(Structure* found, uint32_t position) noexcept nogil:
    (<uint32_t*>found.separators.data)[found.separator_count] = position
    (<uint32_t*>found.ends.data)[found.end_count] = position
    found.separator_count += 1
    found.end_count += 1
