from libc.stdint cimport int64_t, uint8_t, uint64_t

from .bits cimport load64, lowest_bit


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c'0') < 10


cdef inline uint64_t above_nine(uint64_t word) noexcept nogil:
    """Zero if no byte is above 9. Otherwise the lowest set bit is in the first that is."""
    return (word | word + 0x7676767676767676ULL) & 0x8080808080808080ULL


cdef inline Py_ssize_t after_digits(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    # Eight bytes at a time, since a loop over bytes mispredicts on every number.
    cdef uint64_t others
    while True:
        others = above_nine(load64(text + at) ^ 0x3030303030303030ULL)
        if others:
            return at + (lowest_bit(others) >> 3)
        at += 8


cdef inline bint read_pairs(uint64_t word, uint64_t layout, uint64_t marks, uint64_t* pairs) noexcept nogil:
    """Match 8 bytes to a layout in which "0" is any digit. A byte of pairs is two digits from there on."""
    word ^= layout
    pairs[0] = word * 10 + (word >> 8)
    return (above_nine(word) | word & marks) == 0


cdef inline bint read_hours_to_seconds(const uint8_t* text, uint64_t* pairs) noexcept nogil:
    """Match 10:00:00. The three numbers are in bytes 0, 3 and 6 of pairs."""
    return read_pairs(load64(text), 0x30303A30303A3030ULL, 0xFF0000FF0000ULL, pairs)


cdef inline int64_t last_digits(uint64_t word, int count) noexcept nogil:
    """The number in the last 1 to 8 bytes of a word, or -1 if they are not all digits."""
    word = (word ^ 0x3030303030303030ULL) & ~<uint64_t>0 << 8 * (8 - count)
    if above_nine(word):
        return -1
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFULL
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFULL
    return (word * 10_000 + (word >> 32)) & 0xFFFFFFFFULL
