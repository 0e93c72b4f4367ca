from libc.stdint cimport int64_t, uint8_t, uint64_t

from ..base.bits cimport likely, load64, lowest_bit
from ..values.keys cimport EMPTY_TEXT, Key, field_key, scalar_key
from ..base.memory cimport Buffer
from .scanner cimport Scanner, output


# For tests on eight bytes at once. They are too wide for an enum.
cdef extern from *:
    const uint64_t EACH_BYTE "0x0101010101010101ULL"
    const uint64_t HIGH_BITS "0x8080808080808080ULL"


cdef enum Verdict:
    NO_RECORD
    ROW
    IGNORED


# The base of the formats with one record a line. It works through a scan in slabs that fit the L1 cache.
cdef class LineFormatScanner(Scanner):
    cdef const char* complaint  # what is wrong with a line that is no record
    cdef uint8_t sought[4]  # a line feed, then three bytes of the format's choice
    cdef const uint8_t* text  # the slab; positions count from here, and a line feed follows every line
    cdef Py_ssize_t slab_size
    cdef bint short_lines  # in the last slab
    cdef int64_t origin  # the bytes in all slabs before this one
    cdef uint64_t* marks[3]  # a bit for each byte of the slab: where it holds sought[1 + k] or a line feed
    cdef Buffer masks, bitmaps, line_ends, last_line
    cdef Buffer present  # of uint8_t: whether each field has been seen
    cdef Buffer row_lines  # of int64_t

    # Fills marks from the four masks of each chunk.
    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil
    # Gives a Verdict on a line that is not blank. For ROW, it has put a key in every column.
    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil
    cdef Py_ssize_t read_slab(self, const uint8_t* text, Py_ssize_t size) except -1 nogil


cdef inline Py_ssize_t next_mark(const uint64_t* marks, Py_ssize_t at) noexcept nogil:
    """The first marked position from at on. It must not start past the line feed."""
    cdef uint64_t bits = load64(<const uint8_t*>marks + (at >> 3)) >> (at & 7)
    while bits == 0:
        at = (at & ~7) + 64
        bits = load64(<const uint8_t*>marks + (at >> 3))
    return at + lowest_bit(bits)


cdef inline Py_ssize_t closing_quote(
    const uint8_t* text, const uint64_t* quotes, Py_ssize_t opening
) noexcept nogil:
    """The next quote that no backslash escapes, or else the line feed."""
    cdef Py_ssize_t run, at = next_mark(quotes, opening + 1)
    while text[at - 1] == c'\\' and text[at] == c'"':
        run = 1
        while text[at - 1 - run] == c'\\':
            run += 1
        if run % 2 == 0:
            break
        at = next_mark(quotes, at + 1)
    return at


cdef inline Key dashed_key(const uint8_t* data, size_t length) noexcept nogil:
    """The key of a field where "-" also means missing."""
    cdef bint is_dash = (length == 1) & (data[0] == c'-')  # no branch, since dashes come at random
    return field_key(data, length - is_dash)


cdef inline Key string_key(const uint8_t* data, size_t length) noexcept nogil:
    """The key of a field in a format that has another way to say missing, so that empty is a value."""
    return field_key(data, length) if likely(length > 0) else scalar_key(EMPTY_TEXT, 0)


cdef inline void put(LineFormatScanner scanner, Py_ssize_t column, Key key) noexcept nogil:
    output(scanner, column)[scanner.rows] = key


cdef inline void note_present(LineFormatScanner scanner, Py_ssize_t column, bint present) noexcept nogil:
    (<uint8_t*>scanner.present.data)[column] |= present
