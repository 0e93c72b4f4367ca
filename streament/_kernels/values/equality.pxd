# Whether two keys are one value.
from libc.stdint cimport uint8_t, uint64_t

from ..base.bits cimport load64
from .keys cimport OBJECT, Key, is_indirect, length_of, tag_of


cdef inline bint is_identical(Key stored, Key key) noexcept nogil:
    return (stored.low ^ key.low) | (stored.high ^ key.high) == 0


cdef inline int objects_equal(uint64_t first, uint64_t second) except -1 with gil:
    return bool(<object><void*><size_t>first == <object><void*><size_t>second)


cdef inline uint64_t difference_at(const uint8_t* first, const uint8_t* second, size_t at) noexcept nogil:
    return (load64(first + at) ^ load64(second + at)) | (load64(first + at + 8) ^ load64(second + at + 8))


cdef inline bint bytes_equal(const uint8_t* first, const uint8_t* second, size_t length) noexcept nogil:
    """Compare 16 bytes or more. The hashes already agree, so there is no gain in stopping early."""
    cdef size_t at = 16, last = length - 16
    cdef uint64_t difference = difference_at(first, second, 0) | difference_at(first, second, last)
    while at < last:
        difference |= difference_at(first, second, at) | difference_at(first, second, min(at + 16, last))
        at += 32
    return difference == 0


cdef inline int keys_equal(Key stored, Key key) except -1 nogil:
    if stored.high != key.high:
        return False
    if stored.low == key.low:
        return True
    if not is_indirect(key):
        return False
    if tag_of(key) == OBJECT:
        return objects_equal(stored.low, key.low)
    return bytes_equal(<const uint8_t*><size_t>stored.low, <const uint8_t*><size_t>key.low, length_of(key))
