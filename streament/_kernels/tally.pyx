"""The store of exact counts."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from .bits cimport item_at
from .columns cimport Column
from .counts cimport Counts, Summary, Weights, real_entropy, weights_from, whole_entropy
from .dictionary cimport GROUP, Dictionary
from .joint cimport JointCounts, member_at, new_joint
from .keys cimport Key
from .memory cimport Buffer, release, resize
from .merging cimport translate_values
from .store cimport Rows, Store, begin_change
from .terms cimport add_real, value_of

cnp.import_array()


cdef enum:
    SPARE_CELLS = 1 << 21  # what the grids may take on top, in an update that is large enough to fill it
    CELLS_PER_VALUE = 16  # or what a narrow grid may take for each value of its columns
    OBJECT_BYTES = 400  # about what the Python objects behind one variable take

cdef double WHOLE_LIMIT = 9.2233720368e18  # just below 2**63, whatever a sum of doubles rounds to
cdef double REAL_LIMIT = 1e300


cdef inline Py_ssize_t ids_in(Tally self, Py_ssize_t column) noexcept nogil:
    return (<Dictionary>item_at(self.dictionaries, column)).size


cdef inline int fit_column(Tally self, Py_ssize_t column, Counts counts) except -1 nogil:
    if counts.size != ids_in(self, column):
        self.last_variable = column
        counts.grow(ids_in(self, column))
    return 0


cdef inline int fit_joint(Tally self, JointCounts joint, Py_ssize_t rows) except -1 nogil:
    cdef Py_ssize_t spare = min(rows // 2, <Py_ssize_t>SPARE_CELLS)
    if spare:
        spare //= self.variable_count - self.width
    cdef Py_ssize_t first = ids_in(self, member_at(joint, 0)), second = ids_in(self, member_at(joint, 1))
    if not self.is_frugal:
        spare = max(spare, min(CELLS_PER_VALUE * (first + second), <Py_ssize_t>SPARE_CELLS))
    return joint.fit(first, second, spare)


cdef inline int locate_joint(Tally self, JointCounts joint, Rows* rows, uint32_t* cells) except -1 nogil:
    if joint.is_deferred:
        return 0
    fit_joint(self, joint, rows.expected)
    if joint.hashed is not None:
        joint.locate(rows.ids, rows.stride, rows.count, cells)
    return 0


cdef inline void apply_joint(
    JointCounts joint, Rows* rows, Py_ssize_t start, Py_ssize_t count, Weights weights,
    const uint32_t* located, uint32_t* spare
) noexcept nogil:
    if joint.is_deferred:
        return
    # A grid's cells cannot fail, so they are worked out here, in one run that stays in cache.
    if joint.hashed is None:
        joint.locate(rows.ids + start, rows.stride, count, spare)
        located = spare
    joint.add(located, count, weights, 1)


cdef inline void add_to_total(Tally self, Py_ssize_t count, Weights weights, int sign) noexcept nogil:
    cdef Py_ssize_t row
    cdef int64_t whole = count
    if weights.real:
        for row in range(count):
            add_real(&self.real_total, weights.real[row])
        return
    if weights.whole:
        whole = 0
        for row in range(count):
            whole += weights.whole[row]
    if self.real:
        add_real(&self.real_total, <double>whole)
    else:
        self.whole_total += sign * whole


cdef int translate_all(Tally self, Tally other, Buffer* targets) except -1 nogil:
    """Find or make, for each counted cell of each of other's variables, its cell here."""
    cdef Py_ssize_t variable
    cdef uint32_t* cells
    for variable in range(self.variable_count):
        self.last_variable = variable
        resize(targets + variable, (<Counts>item_at(other.counts, variable)).size, 4)
        cells = <uint32_t*>targets[variable].data
        if variable < self.width:
            translate_values(
                <Dictionary>item_at(self.dictionaries, variable),
                <Dictionary>item_at(other.dictionaries, variable),
                <Counts>item_at(other.counts, variable),
                cells,
            )
            fit_column(self, variable, <Counts>item_at(self.counts, variable))
        else:
            fit_joint(self, <JointCounts>item_at(self.counts, variable), other.whole_total)
            (<JointCounts>item_at(self.counts, variable)).translate(
                <JointCounts>item_at(other.counts, variable), targets, cells
            )
    return 0


cdef cnp.ndarray copy_to_array(const void* data, Py_ssize_t length, dtype):
    cdef cnp.ndarray array = np.empty(length, dtype)
    if length:
        memcpy(cnp.PyArray_DATA(array), data, cnp.PyArray_NBYTES(array))
    return array


cdef class Tally(Store):
    def __init__(self, Py_ssize_t width, tuple joints not None, bint drop_missing):
        cdef Counts counts
        self.configure(width, joints, drop_missing)
        self.takes_fractions = True
        self.dictionaries = tuple([Dictionary.__new__(Dictionary) for _ in range(width)])
        self.counts = tuple([Counts.__new__(Counts) for _ in range(width)] + [new_joint(j) for j in joints])
        for counts in self.counts:
            counts.drop_missing = drop_missing

    def __dealloc__(self):
        release(&self.row_ids)

    cdef int admit(self, bint real, double weight, bint has_times) except -1:
        if real and not self.takes_fractions:
            raise ValueError("with window= or memory=, weights must be whole numbers; half_life= takes any")
        if real or self.real:
            if not weight + self.real_total.rounded < REAL_LIMIT:
                raise OverflowError("the total weight would pass 1e300; scale the weights down")
        elif weight + <double>self.whole_total >= WHOLE_LIMIT:
            raise OverflowError("the total count would pass 2**63; scale the weights down")
        return 0

    cdef int add_row(
        self, const Key* keys, const int* spellings, Weights weight, const int64_t* time
    ) except -1:
        cdef Py_ssize_t column
        if self.row_ids.data == NULL:
            resize(&self.row_ids, self.variable_count + 1, 4)
        cdef Rows rows = Rows(1, weight, time, <uint32_t*>self.row_ids.data, 1, 1)
        self.tidy()
        for column in range(self.width):
            self.last_variable = column
            rows.ids[column] = (<Dictionary>item_at(self.dictionaries, column)).intern_one(keys[column])
            (<Dictionary>item_at(self.dictionaries, column)).spellings |= spellings[column]
        return self.record(&rows)

    cdef int add_slice(self, tuple columns, Py_ssize_t start, Rows* rows) except -1 nogil:
        cdef Py_ssize_t column
        self.tidy()
        for column in range(self.width):
            self.last_variable = column
            (<Column>item_at(columns, column)).encode_rows(
                <Dictionary>item_at(self.dictionaries, column),
                start, rows.count, rows.ids + column * rows.stride,
            )
        return self.record(rows)

    cdef int tidy(self) except -1 nogil:
        return 0

    cdef int record(self, Rows* rows) except -1 nogil:
        self.locate(rows)
        if rows.weights.real:
            self.make_real()
        self.apply(rows, 0, rows.count, rows.weights)
        return 0

    cdef int locate(self, Rows* rows) except -1 nogil:
        cdef Py_ssize_t variable
        for variable in range(self.width):
            fit_column(self, variable, <Counts>item_at(self.counts, variable))
        for variable in range(self.width, self.variable_count):
            self.last_variable = variable
            locate_joint(
                self, <JointCounts>item_at(self.counts, variable), rows, rows.ids + variable * rows.stride
            )
        return 0

    cdef void apply(self, Rows* rows, Py_ssize_t start, Py_ssize_t count, Weights weights) noexcept nogil:
        cdef Py_ssize_t variable
        cdef const uint32_t* cells = rows.ids + start
        for variable in range(self.width):
            (<Counts>item_at(self.counts, variable)).add(cells + variable * rows.stride, count, weights, 1)
        for variable in range(self.width, self.variable_count):
            apply_joint(
                <JointCounts>item_at(self.counts, variable), rows, start, count, weights,
                cells + variable * rows.stride, rows.ids + self.variable_count * rows.stride,
            )
        add_to_total(self, count, weights, 1)

    cdef void retract(
        self, const uint32_t* ids, Py_ssize_t stride, Py_ssize_t count, const int64_t* weights
    ) noexcept nogil:
        cdef uint32_t cells[GROUP]
        cdef Weights whole = Weights(weights, NULL)
        cdef Py_ssize_t variable, start, group
        for variable in range(self.width):
            (<Counts>item_at(self.counts, variable)).add(ids + variable * stride, count, whole, -1)
        for variable in range(self.width, self.variable_count):
            start = 0
            while start < count:
                group = min(GROUP, count - start)
                (<JointCounts>item_at(self.counts, variable)).locate(ids + start, stride, group, cells)
                (<Counts>item_at(self.counts, variable)).add(cells, group, weights_from(whole, start), -1)
                start += group
        add_to_total(self, count, whole, -1)

    cdef void make_real(self) noexcept nogil:
        cdef Py_ssize_t variable
        if not self.real:
            for variable in range(self.variable_count):
                (<Counts>item_at(self.counts, variable)).make_real()
            self.real_total.rounded, self.whole_total, self.real = <double>self.whole_total, 0, True

    cdef tuple add_tally(self, Tally other, double factor):
        other.catch_up()
        return self.add_prepared(other, factor, None)

    cdef int prepare_addition(self, Tally other, tuple new_ids, list prepared) except -1:
        return 0

    cpdef catch_up(self):
        """Make the dictionaries and the cells hold all that was counted."""

    cdef tuple add_prepared(self, Tally other, double factor, list prepared):
        cdef Buffer holder = Buffer(NULL, NULL, 0)
        cdef Py_ssize_t variable
        cdef double weight = value_of(other.real_total) * factor if other.real else other.whole_total
        if other is self or other.width != self.width or other.joints != self.joints:
            raise ValueError("only another store of the same variables can be added")
        Tally.admit(self, other.real, weight, False)
        cdef Buffer* targets = NULL
        cdef bint other_was_busy = other.busy
        begin_change(self)
        other.busy = True
        try:
            resize(&holder, self.variable_count, sizeof(Buffer))
            targets = <Buffer*>holder.data
            with nogil:
                translate_all(self, other, targets)
            new_ids = tuple([
                copy_to_array(targets[variable].data, targets[variable].size // 4, np.uint32)
                for variable in range(self.width)
            ])
            self.prepare_addition(other, new_ids, prepared)
            with nogil:
                if other.real:
                    self.make_real()
                for variable in range(self.variable_count):
                    (<Counts>item_at(self.counts, variable)).add_counts(
                        <uint32_t*>targets[variable].data, <Counts>item_at(other.counts, variable), factor
                    )
                if self.real:
                    add_real(&self.real_total, weight)
                else:
                    self.whole_total += other.whole_total
            return new_ids
        finally:
            self.busy, other.busy = False, other_was_busy
            for variable in range(self.variable_count if targets else 0):
                release(targets + variable)
            release(&holder)

    cdef tuple compact(self):
        cdef Tally fresh = Tally(self.width, self.joints, self.drop_missing)
        cdef tuple new_ids = fresh.add_tally(self, 1)
        cdef JointCounts joint
        for joint in fresh.counts[self.width:]:
            if joint.hashed is not None:
                joint.hashed.index()  # now, since retract() looks rows up and must not fail
        self.dictionaries, self.counts = fresh.dictionaries, fresh.counts
        return new_ids

    cdef Py_ssize_t most_entries(self) noexcept nogil:
        cdef Py_ssize_t variable, most = 0
        for variable in range(self.width):
            most = max(most, ids_in(self, variable))
        for variable in range(self.width, self.variable_count):
            if (<JointCounts>item_at(self.counts, variable)).hashed is not None:
                most = max(most, (<Counts>item_at(self.counts, variable)).size)
        return most

    cdef double scale(self) noexcept nogil:
        return 1

    cdef size_t footprint(self) noexcept nogil:
        cdef Py_ssize_t variable
        cdef size_t size = self.row_ids.size + OBJECT_BYTES * self.variable_count
        for variable in range(self.variable_count):
            size += (<Counts>item_at(self.counts, variable)).footprint()
            if variable < self.width:
                size += (<Dictionary>item_at(self.dictionaries, variable)).footprint()
        return size

    cdef Summary* summary_of(self, Py_ssize_t variable) except NULL:
        return (<Counts>item_at(self.counts, variable)).summarize()

    cdef double entropy_of(self, Py_ssize_t variable) except -1:
        cdef const Summary* summary = self.summary_of(variable)
        return real_entropy(summary) if self.real else whole_entropy(summary)

    def merge(self, Tally other not None):
        """Add the counts of a store of the same kind: all of them, or on an error none."""
        self.add_tally(other, 1)

    def copy_from(self, Tally other not None):
        """Make this empty store equal to another of the same kind."""
        self.merge(other)

    @property
    def nbytes(self):
        return self.footprint()

    def total(self):
        """The weight of all rows, complete or not."""
        return value_of(self.real_total) * self.scale() if self.real else self.whole_total

    def size(self, Py_ssize_t variable):
        """The weight of the rows that a variable's measures use, and how many distinct values they hold."""
        self.check_variable(variable)
        cdef Summary* summary = self.summary_of(variable)
        if self.real:
            return value_of(summary.real_total) * self.scale(), summary.distinct
        return summary.total, summary.distinct

    def count_of(self, Py_ssize_t variable, tuple values not None):
        """The count of one value, given as one Python value for each of the variable's columns."""
        self.check_variable(variable)
        cdef Counts counts = self.counts[variable]
        members = (variable,) if variable < self.width else self.joints[variable - self.width]
        ids = [self.dictionaries[member].id_of(value) for member, value in zip(members, values, strict=True)]
        cdef int64_t cell = -1
        if min(ids) >= self.drop_missing:
            cell = ids[0] if variable < self.width else (<JointCounts>counts).find(ids)
        if not 0 <= cell < counts.size:
            return 0.0 if self.real else 0
        if self.real:
            return (<double*>counts.cells.data)[cell] * self.scale()
        return (<int64_t*>counts.cells.data)[cell]

    def table(self, Py_ssize_t variable):
        """A variable's counted cells, complete or not: an array of ids for each column, and the counts."""
        self.check_variable(variable)
        cdef Counts counts = self.counts[variable]
        stored = copy_to_array(counts.cells.data, counts.size, np.float64 if self.real else np.int64)
        if self.scale() != 1:
            stored *= self.scale()
        cells = np.flatnonzero(stored).astype(np.uint32)
        ids = (cells,) if variable < self.width else (<JointCounts>counts).ids_of(cells)
        return ids, stored[cells]
