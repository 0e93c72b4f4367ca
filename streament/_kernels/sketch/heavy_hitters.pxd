cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from ..values.keys cimport Key
from ..base.memory cimport Buffer


cdef struct HeavyHitter:
    uint64_t fingerprint
    int64_t hits  # never more than the value's true count
    int64_t score  # the hits, less what each pruning took from everyone


# The heaviest values of a sketch, in a fixed amount of memory: a Misra-Gries table pruned at its median.
@cython.final
cdef class HeavyHitters:
    cdef readonly Py_ssize_t arity, capacity, size
    cdef Buffer entries  # of HeavyHitter
    cdef Buffer keys  # arity for each entry
    cdef Buffer slots  # uint16: an entry's position plus 1, by linear probing
    cdef Buffer text  # the long values, in the order of their entries
    cdef size_t text_used
    cdef Buffer charges  # size_t: what each entry takes in text and Python objects
    cdef size_t charged  # their sum, which is at most the size of the text

    # Starts to follow a fingerprint that credit() did not find. The keys are copied.
    cdef int insert(self, HeavyHitter hitter, const Key* keys) except -1 nogil
    cdef int add_hitters(self, HeavyHitters other) except -1
    cdef size_t footprint(self) noexcept nogil


cdef inline uint16_t* slot_of(HeavyHitters heavy_hitters, uint64_t fingerprint) noexcept nogil:
    cdef uint16_t* slots = <uint16_t*>heavy_hitters.slots.data
    cdef size_t mask = heavy_hitters.slots.size // 2 - 1, at = fingerprint >> 16 & mask
    while slots[at] and (<HeavyHitter*>heavy_hitters.entries.data)[slots[at] - 1].fingerprint != fingerprint:
        at = (at + 1) & mask
    return slots + at


cdef inline bint credit(HeavyHitters heavy_hitters, HeavyHitter gain) noexcept nogil:
    cdef Py_ssize_t position = slot_of(heavy_hitters, gain.fingerprint)[0] - 1
    if position >= 0:
        (<HeavyHitter*>heavy_hitters.entries.data)[position].hits += gain.hits
        (<HeavyHitter*>heavy_hitters.entries.data)[position].score += gain.score
    return position >= 0
