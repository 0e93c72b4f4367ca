cimport cython
from libc.stdint cimport int64_t, uint64_t

from ..columns.column cimport Column
from .counters cimport Counters
from ..values.keys cimport Key
from .heavy_hitters cimport HeavyHitters
from ..base.memory cimport Buffer
from ..stores.exact cimport ExactStore


# Some rows as fingerprints: those of variable v begin at fingerprints + v * stride.
cdef struct Fingerprints:
    uint64_t* fingerprints
    Py_ssize_t stride
    Py_ssize_t count
    const int64_t* weights  # or NULL


# One variable in a fixed amount of memory.
@cython.final
cdef class Sketch:
    cdef Py_ssize_t variable, arity
    cdef Buffer members  # of Py_ssize_t: the columns' positions
    cdef bint drop_missing
    cdef readonly Counters counters
    cdef readonly tuple margins  # under missing="drop", for each column of a joint's complete rows
    cdef readonly HeavyHitters heavy_hitters
    cdef public int64_t missing  # the weight of the incomplete rows
    cdef public bint is_local  # some fingerprint holds in this process alone
    cdef public dict readings  # a cache for readers, who must check that its total is current
    cdef int64_t rarest  # a value is followed once its counter holds 1 / rarest of the total
    cdef int64_t highest  # what the last add() left in a counter, at most
    cdef Buffer row  # scratch: a Key for each member

    # Counts rows whose columns' fingerprints are in place.
    cdef void add(self, const Fingerprints* hashed) noexcept nogil
    # Looks for heavy hitters in the rows just added, whose values are in the columns or in one row of keys.
    cdef int follow(
        self, const Fingerprints* hashed, tuple columns, Py_ssize_t start, const Key* keys
    ) except -1 nogil
    # Adds the exact counts that a store has of the same variable.
    cdef int add_exact(self, ExactStore store) except -1
    cdef int add_sketch(self, Sketch other) except -1
    cdef size_t footprint(self) noexcept nogil


cdef inline Py_ssize_t column_at(Sketch sketch, Py_ssize_t member) noexcept nogil:
    return (<Py_ssize_t*>sketch.members.data)[member]


# Returns what fingerprint_keys does. first gets one of the keys, of which only the tag stays valid.
cdef int fingerprint_column(
    Column column, Py_ssize_t start, Py_ssize_t count, uint64_t* fingerprints, Key* first
) except -1 nogil


cdef inline Py_ssize_t margin_count(Py_ssize_t arity, bint drop_missing) noexcept nogil:
    return arity if drop_missing and arity > 1 else 0
