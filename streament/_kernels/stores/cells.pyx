"""Incremental counts, and their entropy in O(1) per update."""

import numpy as np

cimport numpy as cnp
from libc.math cimport log2
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..base.bits cimport likely, prefetch
from ..base.memory cimport release, reserve
from ..formulas.terms cimport (
    FRACTION_BITS,
    Wide,
    add_product,
    add_compensated,
    fixed_log2,
    float_term,
    subtract_product,
    value_of,
)

cnp.import_array()


cdef enum:
    TABULATED = 1 << 14
    CACHED_CELLS = 1 << 13
    FEW_CELLS = 128
    LANES = 4
    LOOKAHEAD = 24

cdef uint64_t logarithms[TABULATED]
cdef int64_t tabulated
for tabulated in range(1, TABULATED):
    logarithms[tabulated] = fixed_log2(tabulated)


cdef inline uint64_t logarithm(int64_t count) noexcept nogil:
    return logarithms[count] if likely(<uint64_t>count < TABULATED) else fixed_log2(count)


cdef inline void include_integer(Summary* summary, int64_t count) noexcept nogil:
    summary.distinct += count != 0
    summary.total += count
    add_product(&summary.terms, count, logarithm(count))


cdef inline void exclude_integer(Summary* summary, int64_t count) noexcept nogil:
    summary.distinct -= count != 0
    summary.total -= count
    subtract_product(&summary.terms, count, logarithm(count))


cdef inline void include_float(Summary* summary, double weight, int sign) noexcept nogil:
    summary.distinct += sign * (weight != 0)
    add_compensated(&summary.float_total, sign * weight)
    add_compensated(&summary.float_terms, sign * float_term(weight))


cdef void include_counts(Summary* summary, const int64_t* counts, Py_ssize_t size) noexcept nogil:
    cdef Summary sums = summary[0]  # a copy that can stay in registers
    cdef Py_ssize_t index
    for index in range(size):
        include_integer(&sums, counts[index])
    summary[0] = sums


cdef void add_summary(Summary* summary, const Summary* other) noexcept nogil:
    summary.distinct += other.distinct
    summary.total += other.total
    summary.terms.high += other.terms.high
    add_product(&summary.terms, other.terms.low, 1)


cdef double integer_entropy(const Summary* summary) noexcept nogil:
    if summary.distinct < 2:
        return 0.0
    cdef Wide excess = summary.terms  # becomes -N * H
    subtract_product(&excess, summary.total, logarithm(summary.total))
    if not excess.high >> 63:
        return 0.0
    cdef uint64_t low = -excess.low, high = ~excess.high + (low == 0)
    # In signed pieces, because converting an unsigned number branches on its top bit.
    cdef double scaled = <double><int64_t>(low >> 32) * 4294967296.0 + <double><uint32_t>low
    scaled += <double><int64_t>high * 18446744073709551616.0
    return scaled / <double>summary.total / <double>(<uint64_t>1 << FRACTION_BITS)


cdef double float_entropy(const Summary* summary) noexcept nogil:
    if summary.distinct < 2:
        return 0.0
    cdef double total = value_of(summary.float_total)
    cdef double bits = log2(total) - value_of(summary.float_terms) / total
    return bits if bits > 0 else 0.0


def entropy_bits(counts):
    """The plug-in entropy of an array of counts, to the last bit the same in any order."""
    cdef Summary summary
    cdef Py_ssize_t index
    cdef bint is_float = np.asarray(counts).dtype.kind == "f"
    cdef cnp.ndarray cells = np.require(
        np.sort(counts, None) if is_float else counts, "d" if is_float else "q", ("C", "A")
    )
    cdef void* data = cnp.PyArray_DATA(cells)
    memset(&summary, 0, sizeof(summary))
    for index in range(cnp.PyArray_SIZE(cells)):
        if is_float:
            include_float(&summary, (<double*>data)[index], 1)
        else:
            include_integer(&summary, (<int64_t*>data)[index])
    return float_entropy(&summary) if is_float else integer_entropy(&summary)


def summarize_groups(groups, counts, Py_ssize_t group_count):
    """For each group of integer counts: its total, its size, its entropy, and the row of its largest."""
    cdef cnp.ndarray group_array = np.require(groups, np.uint32, ("C", "A"))
    cdef cnp.ndarray count_array = np.require(counts, np.int64, ("C", "A"))
    if len(group_array) != len(count_array) or group_array.max(initial=0) >= max(group_count, 1):
        raise ValueError("each count needs a group below group_count")
    cdef cnp.ndarray summary_array = np.zeros((group_count + 1, sizeof(Summary) // 8), np.int64)
    cdef cnp.ndarray entropies = np.empty(group_count)
    cdef cnp.ndarray largest_array = np.zeros(group_count + 1, np.int64)
    cdef Summary* summaries = <Summary*>cnp.PyArray_DATA(summary_array)
    cdef int64_t* largest = <int64_t*>cnp.PyArray_DATA(largest_array)
    cdef const int64_t* cells = <int64_t*>cnp.PyArray_DATA(count_array)
    cdef Py_ssize_t row, group, rows = len(count_array)
    with nogil:
        for row in range(rows):
            group = (<uint32_t*>cnp.PyArray_DATA(group_array))[row]
            if not summaries[group].distinct or cells[row] > cells[largest[group]]:
                largest[group] = row
            include_integer(summaries + group, cells[row])
        for group in range(group_count):
            (<double*>cnp.PyArray_DATA(entropies))[group] = integer_entropy(summaries + group)
    return summary_array[:-1, 1], summary_array[:-1, 0], entropies, largest_array[:-1]


cdef inline void add_in_lanes(
    int64_t* counts, Py_ssize_t size, const uint32_t* cells, Py_ssize_t count, int64_t sign
) noexcept nogil:
    """With few cells, each increment would wait for the one before. Rows in different lanes do not."""
    cdef int64_t lanes[FEW_CELLS * LANES]
    cdef Py_ssize_t lane, cell, index = 0
    memset(lanes, 0, size * LANES * 8)
    while index + LANES <= count:
        for lane in range(LANES):
            lanes[<size_t>cells[index + lane] * LANES + lane] += 1
        index += LANES
    for index in range(index, count):
        counts[cells[index]] += sign
    for cell in range(size):
        for lane in range(LANES):
            counts[cell] += sign * lanes[cell * LANES + lane]


cdef inline void add_ones(
    CellCounts self, const uint32_t* cells, Py_ssize_t count, int64_t sign
) noexcept nogil:
    cdef int64_t* counts = <int64_t*>self.cells.data
    cdef Py_ssize_t index, ahead = max(0, count - LOOKAHEAD) if self.size > CACHED_CELLS else 0
    if self.size <= FEW_CELLS and count >= 8 * FEW_CELLS:
        add_in_lanes(counts, self.size, cells, count, sign)
        return
    for index in range(ahead):
        prefetch(counts + cells[index + LOOKAHEAD])
        counts[cells[index]] += sign
    for index in range(ahead, count):
        counts[cells[index]] += sign


cdef inline void add_integer_cell(CellCounts self, uint32_t cell, int64_t weight) noexcept nogil:
    cdef int64_t* count = <int64_t*>self.cells.data + cell
    if self.credit >= 0 and not (self.drop_missing and self.holds_missing(cell)):
        exclude_integer(&self.summary, count[0])
        include_integer(&self.summary, count[0] + weight)
    count[0] += weight


cdef void move_one(CellCounts counts, int64_t source, uint32_t target) noexcept nogil:
    counts.credit = max(-1, counts.credit - 2)
    if source >= 0:
        add_integer_cell(counts, source, -1)
    add_integer_cell(counts, target, 1)


cdef inline void add_float_cell(CellCounts self, uint32_t cell, double weight) noexcept nogil:
    cdef double* count = <double*>self.cells.data + cell
    if self.credit >= 0 and not (self.drop_missing and self.holds_missing(cell)):
        include_float(&self.summary, count[0], -1)
        include_float(&self.summary, count[0] + weight, 1)
    count[0] += weight


cdef class CellCounts:
    def __cinit__(self):
        self.credit = -1

    def __dealloc__(self):
        release(&self.cells)

    cdef bint holds_missing(self, Py_ssize_t cell) noexcept nogil:
        return cell == 0

    cdef int grow(self, Py_ssize_t size) except -1 nogil:
        reserve(&self.cells, size, 8)
        self.size = size
        return 0

    cdef void add(self, const uint32_t* cells, Py_ssize_t count, Weights weights, int sign) noexcept nogil:
        cdef Py_ssize_t index
        self.credit = max(-1, self.credit - count)
        if weights.floats:
            for index in range(count):
                add_float_cell(self, cells[index], weights.floats[index])
        elif self.is_float:
            for index in range(count):
                add_float_cell(self, cells[index], weights.integers[index] if weights.integers else 1)
        elif weights.integers or self.credit >= 0:
            for index in range(count):
                add_integer_cell(
                    self, cells[index], sign * weights.integers[index] if weights.integers else sign
                )
        else:
            add_ones(self, cells, count, sign)

    cdef void add_counts(self, const uint32_t* targets, CellCounts other, double factor) noexcept nogil:
        cdef Py_ssize_t cell
        if not other.is_float:
            self.add(targets, other.size, Weights(<int64_t*>other.cells.data, NULL), 1)
            return
        self.credit = max(-1, self.credit - other.size)
        for cell in range(other.size):
            add_float_cell(self, targets[cell], factor * (<double*>other.cells.data)[cell])

    cdef void make_float(self) noexcept nogil:
        cdef Py_ssize_t cell
        if not self.is_float:
            for cell in range(self.size):
                (<double*>self.cells.data)[cell] = <double>(<int64_t*>self.cells.data)[cell]
            self.is_float, self.credit = True, -1

    cdef Py_ssize_t fade(self, double factor, double floor) noexcept nogil:
        cdef double* counts = <double*>self.cells.data
        cdef Py_ssize_t cell, zeroed = 0
        cdef double faded
        for cell in range(self.size):
            faded = counts[cell] * factor
            zeroed += counts[cell] != 0 and faded < floor
            counts[cell] = 0 if faded < floor else faded
        self.credit = -1
        return zeroed

    cdef Summary* summarize(self) noexcept nogil:
        cdef Summary summary
        cdef Py_ssize_t cell
        if self.credit < 0:
            memset(&summary, 0, sizeof(summary))
            for cell in range(self.size if self.is_float or self.drop_missing else 0):
                if self.drop_missing and (not is_occupied(self, cell) or self.holds_missing(cell)):
                    continue
                if self.is_float:
                    include_float(&summary, (<double*>self.cells.data)[cell], 1)
                else:
                    include_integer(&summary, (<int64_t*>self.cells.data)[cell])
            if not (self.is_float or self.drop_missing):
                include_counts(&summary, <int64_t*>self.cells.data, self.size)
            self.summary = summary
        self.credit = credit_of(self)
        return &self.summary

    cdef size_t footprint(self) noexcept nogil:
        return self.cells.size
