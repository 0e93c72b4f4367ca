from libc.stdint cimport int64_t, uint32_t

from .memory cimport Buffer
from .terms cimport Compensated, Wide


# At most one is set. With neither, every row weighs 1.
cdef struct Weights:
    const int64_t* whole
    const double* real

# What the entropy is read from. Cells that missing="drop" leaves out are not in it.
cdef struct Summary:
    int64_t distinct
    int64_t total
    Wide terms
    Compensated real_total
    Compensated real_terms


# One variable's counts by cell. For a single column, a cell is a value's id.
cdef class Counts:
    cdef Buffer cells  # int64, or double if real; zero bits are a zero count either way
    cdef Py_ssize_t size
    cdef bint real
    cdef bint drop_missing
    # The summary follows each update until this many have gone unread, and is then left to be
    # recomputed: a read costs O(1) per update either way, and a batch takes no logarithms.
    cdef Py_ssize_t credit  # negative while the summary is stale
    cdef Summary summary

    cdef bint holds_missing(self, Py_ssize_t cell) noexcept nogil
    cdef int grow(self, Py_ssize_t size) except -1 nogil
    # Whole weights are multiplied by sign. Real weights need make_real() first.
    cdef void add(self, const uint32_t* cells, Py_ssize_t count, Weights weights, int sign) noexcept nogil
    # Adds every cell of other, times factor if real, to the cell that targets names.
    cdef void add_counts(self, const uint32_t* targets, Counts other, double factor) noexcept nogil
    cdef void make_real(self) noexcept nogil
    # Multiplies real counts, zeroes the ones that end below floor, and returns how many those were.
    cdef Py_ssize_t fade(self, double factor, double floor) noexcept nogil
    cdef Summary* summarize(self) noexcept nogil
    cdef size_t footprint(self) noexcept nogil


cdef void include_counts(Summary* summary, const int64_t* counts, Py_ssize_t size) noexcept nogil
cdef void add_summary(Summary* summary, const Summary* other) noexcept nogil  # of whole counts
# Takes 1 from one cell of whole counts, unless it is -1, and adds 1 to another.
cdef void move_one(Counts counts, int64_t source, uint32_t target) noexcept nogil
cdef double whole_entropy(const Summary* summary) noexcept nogil
cdef double real_entropy(const Summary* summary) noexcept nogil


cdef inline bint is_occupied(Counts counts, Py_ssize_t cell) noexcept nogil:
    return (<int64_t*>counts.cells.data)[cell] != 0


cdef inline double entropy_if_ready(Counts counts) noexcept nogil:
    if counts.credit < 0:
        return -1
    counts.credit = credit_of(counts)
    return real_entropy(&counts.summary) if counts.real else whole_entropy(&counts.summary)


cdef inline Py_ssize_t credit_of(Counts counts) noexcept nogil:
    return (counts.size >> 2) + 8


cdef inline Weights weights_from(Weights weights, Py_ssize_t start) noexcept nogil:
    if weights.whole:
        weights.whole += start
    if weights.real:
        weights.real += start
    return weights
