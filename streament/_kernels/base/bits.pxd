from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "intrinsics.h" nogil:
    # The return type of a loop that gains from wider vectors or newer instructions.
    ctypedef void cloned_void "ST_CLONED void"
    uint64_t multiply_high "st_multiply_high"(uint64_t a, uint64_t b)
    void prefetch "st_prefetch"(const void* address)
    bint likely "st_likely"(bint condition)
    int lowest_bit "st_lowest_bit"(uint64_t bits)  # bits must not be 0
    void prefer_huge_pages "st_prefer_huge_pages"(void* start, size_t size)


cdef extern from "Python.h" nogil:
    # Borrowed, so that a loop over a tuple of kernel objects needs no GIL.
    void* item_at "PyTuple_GET_ITEM"(object items, Py_ssize_t index)


cdef inline uint64_t load64(const uint8_t* source) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, source, 8)
    return word


cdef inline uint64_t load32(const uint8_t* source) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, source, 4)
    return word


cdef inline uint64_t fold(uint64_t a, uint64_t b) noexcept nogil:
    return (a * b) ^ multiply_high(a, b)


cdef inline uint64_t prefix_xor(uint64_t bits) noexcept nogil:
    """Set every bit from each odd set bit up to, but without, the next set bit."""
    bits ^= bits << 1
    bits ^= bits << 2
    bits ^= bits << 4
    bits ^= bits << 8
    bits ^= bits << 16
    return bits ^ (bits << 32)
