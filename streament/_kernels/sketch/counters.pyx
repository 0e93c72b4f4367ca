"""The counters of a sketch. measures/deconvolution.py reads the entropy from them."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..values.fingerprints cimport is_incomplete
from ..base.memory cimport allocate_tightly, release

cnp.import_array()

# The deep levels matter only past billions of values. Equal sizes erred a third more below that.
SHARES = (8, 8, 6, 3, 2, 1, 1, 1, 1, 1)
# The share of all values that each level sees.
RATES = (*[7 / 8.0**level for level in range(1, LEVELS)], 0.5**DEEPEST_BIT)

ctypedef fused Cell:
    uint32_t
    uint64_t


cdef int64_t weight_of(const uint64_t* marks, const int64_t* weights, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t row
    cdef int64_t weight = 0
    for row in range(count):
        weight += (weights[row] if weights else 1) & -(is_incomplete(marks[row]) if marks else 1)
    return weight


cdef inline int64_t add_rows(
    Counters self, Cell* cells, const uint64_t* fingerprints, const uint64_t* skipped, const int64_t* weights,
    Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t row
    cdef Cell* cell
    cdef Cell highest = 0
    for row in range(count):
        cell = cells + (place_of(self, fingerprints[row]) >> (sizeof(Cell) == 8))
        cell[0] += (weights[row] if weights else 1) & ((is_incomplete(skipped[row]) if skipped else 0) - 1)
        highest = max(highest, cell[0])
    return highest


cdef void raise_total(Counters self, int64_t weight) noexcept nogil:
    """Join neighbours before a counter could overflow."""
    cdef uint32_t pair[2]
    cdef uint64_t* cells = <uint64_t*>self.cells.data
    cdef size_t index
    cdef bint was_wide = is_wide(self)
    self.total += weight
    if is_wide(self) and not was_wide:
        for index in range(self.cells.size // 8):
            memcpy(pair, cells + index, 8)
            cells[index] = <uint64_t>pair[0] + pair[1]


@cython.final
cdef class Counters:
    def __cinit__(self, size_t most_bytes):
        cdef size_t unit = most_bytes // (8 * sum(SHARES)) * 2
        cdef int bit
        if not 0 < unit < 1 << 26:
            raise ValueError(f"counters cannot take {most_bytes} bytes")
        for bit in range(DEEPEST_BIT + 1):
            self.starts[bit] = unit * sum(SHARES[:bit // BITS_PER_LEVEL])
            self.sizes[bit] = unit * SHARES[bit // BITS_PER_LEVEL]
        allocate_tightly(&self.cells, 4 * unit * sum(SHARES))

    def __dealloc__(self):
        release(&self.cells)

    cdef int64_t add(
        self, const uint64_t* fingerprints, const uint64_t* skipped, const int64_t* weights, Py_ssize_t count
    ) noexcept nogil:
        cdef int64_t weight = weight_of(NULL, weights, count)
        raise_total(self, weight - weight_of(skipped, weights, count) if skipped else weight)
        if is_wide(self):
            return add_rows(self, <uint64_t*>self.cells.data, fingerprints, skipped, weights, count)
        if weights or skipped:
            return add_rows(self, <uint32_t*>self.cells.data, fingerprints, skipped, weights, count)
        return add_rows(self, <uint32_t*>self.cells.data, fingerprints, NULL, NULL, count)

    cdef void add_counters(self, Counters other) noexcept nogil:
        cdef uint64_t* cells = <uint64_t*>self.cells.data
        cdef const uint64_t* added = <uint64_t*>other.cells.data
        cdef size_t index
        raise_total(self, other.total)
        cdef bint joins = is_wide(self) and not is_wide(other)
        # Narrow counters are added two at a time: the total says that neither carries.
        for index in range(self.cells.size // 8):
            cells[index] += (added[index] >> 32) + <uint32_t>added[index] if joins else added[index]

    def array(self):
        """The counters of all levels, as a read-only view that holds until the next change."""
        cdef cnp.npy_intp length = self.cells.size // (8 if is_wide(self) else 4)
        cdef cnp.ndarray view = cnp.PyArray_SimpleNewFromData(
            1, &length, cnp.NPY_UINT64 if is_wide(self) else cnp.NPY_UINT32, self.cells.data
        )
        cnp.set_array_base(view, self)
        view.flags.writeable = False
        return view

    def levels(self):
        """array(), level by level."""
        cells = self.array()
        return np.split(cells, np.cumsum(SHARES[:-1]) * (len(cells) // sum(SHARES)))

    def place(self, uint64_t fingerprint):
        """Where in array() a fingerprint is counted."""
        return place_of(self, fingerprint) >> is_wide(self)

    def restore(self, counts, int64_t total):
        """Take over the array() of counters of the same size."""
        cdef cnp.ndarray cells = np.require(counts, np.uint64 if total >> 32 else np.uint32, ("C", "A"))
        if <size_t>cnp.PyArray_NBYTES(cells) != self.cells.size:
            raise ValueError("the counters are of another size")
        memcpy(self.cells.data, cnp.PyArray_DATA(cells), self.cells.size)
        self.total = total
