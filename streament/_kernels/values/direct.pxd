from libc.stdint cimport int64_t, uint32_t, uint64_t

from ..base.memory cimport Buffer


# The id of each integer from base on, or 0 where it is not known. It spares small ranges any hashing.
cdef struct Direct:
    Buffer ids
    uint64_t base


# Writes the ids of the values, and returns whether they were all known.
cdef bint look_up_all(
    const Direct* table, const int64_t* values, Py_ssize_t count, uint32_t* ids
) noexcept nogil

# Stretches the table over the values, unless it would then span more integers than allowed.
cdef int widen(Direct* table, const int64_t* values, Py_ssize_t count, uint64_t allowed) except -1 nogil
