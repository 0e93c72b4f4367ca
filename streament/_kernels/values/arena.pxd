cimport cython
from libc.stdint cimport uint8_t

from .keys cimport Key
from ..base.memory cimport Buffer


# Owns what indirect keys point to. Nothing in it ever moves.
@cython.final
cdef class Arena:
    cdef Buffer blocks  # of Buffer
    cdef size_t block_count
    cdef uint8_t* next  # the free part of the last block
    cdef size_t room
    cdef list objects
    cdef list adopted  # other arenas that keys point into
    cdef readonly size_t nbytes

    # Room for size bytes, with 16 more after them that may be read or scribbled on.
    cdef uint8_t* take(self, size_t size) except NULL nogil
    # Points an indirect key at the arena's own copy of its value.
    cdef int keep(self, Key* key) except -1 nogil
    # Forgets every value, and keeps the largest block for reuse.
    cdef void reset(self) noexcept


# A value's size with its items', but without what other kinds of object refer to.
cdef size_t object_bytes(object value) except 0
