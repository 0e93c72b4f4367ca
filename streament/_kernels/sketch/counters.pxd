cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from ..base.bits cimport lowest_bit
from ..base.memory cimport Buffer


cdef enum:
    LEVELS = 10
    BITS_PER_LEVEL = 3  # each level sees an eighth as many values as the one before
    DEEPEST_BIT = (LEVELS - 1) * BITS_PER_LEVEL


# Each value adds its whole count to one counter: the low bits of its fingerprint choose a level, and
# the high bits a place in it. So the state does not depend on the order of events, and merging is adding.
@cython.final
cdef class Counters:
    cdef Buffer cells  # uint32; from a total of 2**32 on, each two neighbours are one uint64
    cdef readonly int64_t total
    # The level's first cell and its size, by the fingerprint's lowest set bit.
    cdef uint32_t starts[DEEPEST_BIT + 1]
    cdef uint32_t sizes[DEEPEST_BIT + 1]

    # Adds the rows that are not marked as incomplete in skipped, which may be NULL.
    # Returns the highest count that it left in a counter.
    cdef int64_t add(
        self, const uint64_t* fingerprints, const uint64_t* skipped, const int64_t* weights, Py_ssize_t count
    ) noexcept nogil
    cdef void add_counters(self, Counters other) noexcept nogil


cdef inline size_t place_of(Counters counters, uint64_t fingerprint) noexcept nogil:
    cdef int bit = lowest_bit(fingerprint | <uint64_t>1 << DEEPEST_BIT)
    return counters.starts[bit] + ((fingerprint >> 32) * counters.sizes[bit] >> 32)


cdef inline bint is_wide(Counters counters) noexcept nogil:
    return counters.total >> 32 != 0


cdef inline int64_t count_at(Counters counters, uint64_t fingerprint) noexcept nogil:
    """No value with this fingerprint was counted more often."""
    cdef size_t place = place_of(counters, fingerprint)
    if is_wide(counters):
        return (<int64_t*>counters.cells.data)[place >> 1]
    return (<uint32_t*>counters.cells.data)[place]


# The weight of the rows that are marked as incomplete, or with no marks of all rows.
cdef int64_t weight_of(const uint64_t* marks, const int64_t* weights, Py_ssize_t count) noexcept nogil
