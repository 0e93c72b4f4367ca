cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from .arena cimport Arena
from .direct cimport Direct
from .keys cimport Key
from ..base.memory cimport Buffer


cdef enum:
    GROUP = 256  # keys that are hashed, prefetched and probed together


# Gives each distinct key a dense id. It only grows, and id 0 is always the missing value.
@cython.final
cdef class Dictionary:
    cdef Buffer entries  # Key by id; indirect ones point into the arena
    cdef readonly Py_ssize_t size
    cdef Arena arena
    cdef bint holds_indirect
    cdef public bint is_last_use  # it is about to be merged and dropped, so its arena may be taken over
    cdef bint borrows  # new indirect keys are left pointing where they do
    cdef public int spellings

    # Linear probing. A slot is 0, or the top half of a hash above an id. A hash's top bits are its
    # home, so growing the table reads no keys.
    cdef Buffer slots
    cdef Py_ssize_t unindexed  # the last entries, which get their slots when one is next looked for
    cdef Py_ssize_t only_direct  # how many of those the direct table knows
    cdef int shift
    cdef Py_ssize_t grow_at
    cdef uint64_t mixer

    cdef Direct direct

    cdef int64_t intern_one(self, Key key) except -1 nogil
    cdef int intern(self, const Key* keys, Py_ssize_t count, uint32_t* ids) except -1 nogil
    cdef int index(self) except -1 nogil
    # For keys that differ from each other and from all that came this way since index(). The new
    # ones are not indexed, which a result that is only read never needs.
    cdef int intern_distinct(self, const Key* keys, Py_ssize_t count, uint32_t* ids) except -1 nogil
    # count is at most GROUP; expected is how many values the caller has in all.
    cdef int intern_integers(
        self, const int64_t* values, Py_ssize_t count, uint32_t* ids, Py_ssize_t expected
    ) except -1 nogil
    # The id, or -1 for a key that is not here.
    cdef int64_t find(self, Key key) except -2 nogil
    # The same, but it takes at most room more bytes. If the index needs more, it searches the rest in turn.
    cdef int64_t find_within(self, Key key, size_t room) except -2 nogil
    cdef size_t footprint(self) noexcept nogil
    cdef int clear(self) except -1 nogil


# The id of a key that is here, brings no new spelling and is found without Python code; or else -1.
cdef int64_t known_id(Dictionary dictionary, Key key, int spellings) noexcept nogil
