from libc.stdint cimport int64_t, uint32_t

from ..base.memory cimport Buffer
from ..formulas.terms cimport Compensated, Wide


# At most one is set. With neither, every row weighs 1.
cdef struct Weights:
    const int64_t* integers
    const double* floats

# What the entropy is read from. Cells that missing="drop" leaves out are not in it.
cdef struct Summary:
    int64_t distinct
    int64_t total
    Wide terms
    Compensated float_total
    Compensated float_terms


# One variable's counts by cell. For a single column, a cell is a value's id.
cdef class CellCounts:
    cdef Buffer cells  # int64, or double if is_float; zero bits are a zero count either way
    cdef Py_ssize_t size
    cdef bint is_float
    cdef bint drop_missing
    # The summary follows each update until this many have gone unread, and is then left to be
    # recomputed: a read costs O(1) per update either way, and a batch takes no logarithms.
    cdef Py_ssize_t credit  # negative while the summary is stale
    cdef Summary summary

    cdef bint holds_missing(self, Py_ssize_t cell) noexcept nogil
    cdef int grow(self, Py_ssize_t size) except -1 nogil
    # Integer weights are multiplied by sign. Float weights need make_float() first.
    cdef void add(self, const uint32_t* cells, Py_ssize_t count, Weights weights, int sign) noexcept nogil
    # Adds every cell of other, times factor if they are floats, to the cell that targets names.
    cdef void add_counts(self, const uint32_t* targets, CellCounts other, double factor) noexcept nogil
    cdef void make_float(self) noexcept nogil
    # Multiplies float counts, zeroes the ones that end below floor, and returns how many those were.
    cdef Py_ssize_t fade(self, double factor, double floor) noexcept nogil
    cdef Summary* summarize(self) noexcept nogil
    cdef size_t footprint(self) noexcept nogil


cdef void include_counts(Summary* summary, const int64_t* counts, Py_ssize_t size) noexcept nogil
cdef void add_summary(Summary* summary, const Summary* other) noexcept nogil  # of integer counts
# Takes 1 from one cell of integer counts, unless it is -1, and adds 1 to another.
cdef void move_one(CellCounts counts, int64_t source, uint32_t target) noexcept nogil
cdef double integer_entropy(const Summary* summary) noexcept nogil
cdef double float_entropy(const Summary* summary) noexcept nogil


cdef inline bint is_occupied(CellCounts counts, Py_ssize_t cell) noexcept nogil:
    return (<int64_t*>counts.cells.data)[cell] != 0


cdef inline double entropy_if_ready(CellCounts counts) noexcept nogil:
    if counts.credit < 0:
        return -1
    counts.credit = credit_of(counts)
    return float_entropy(&counts.summary) if counts.is_float else integer_entropy(&counts.summary)


cdef inline Py_ssize_t credit_of(CellCounts counts) noexcept nogil:
    return (counts.size >> 2) + 8


cdef inline Weights weights_from(Weights weights, Py_ssize_t start) noexcept nogil:
    if weights.integers:
        weights.integers += start
    if weights.floats:
        weights.floats += start
    return weights
