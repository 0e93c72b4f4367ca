"""The store of exact counts."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport SIZE_MAX, int64_t, uint32_t
from libc.string cimport memcpy

from ..base.bits cimport item_at
from ..columns.column cimport Column
from .cells cimport CellCounts, Summary, Weights, float_entropy, weights_from, integer_entropy
from ..values.dictionary cimport GROUP, Dictionary
from .joint cimport JointCounts, member_at, new_joint
from ..values.keys cimport Key
from ..base.memory cimport Buffer, release, resize
from .merging cimport translate_values
from .store cimport Rows, Store, begin_change
from ..formulas.terms cimport add_compensated, value_of

cnp.import_array()


cdef enum:
    SPARE_CELLS = 1 << 21  # what the grids may take on top, in an update that is large enough to fill it
    CELLS_PER_VALUE = 16  # or what a narrow grid may take for each value of its columns
    OBJECT_BYTES = 400  # about what the Python objects behind one variable take

cdef double INTEGER_LIMIT = 9.2233720368e18  # just below 2**63, whatever a sum of doubles rounds to
cdef double FLOAT_LIMIT = 1e300


cdef inline Py_ssize_t ids_in(ExactStore self, Py_ssize_t column) noexcept nogil:
    return (<Dictionary>item_at(self.dictionaries, column)).size


cdef inline int fit_column(ExactStore self, Py_ssize_t column, CellCounts counts) except -1 nogil:
    if counts.size != ids_in(self, column):
        self.last_variable = column
        counts.grow(ids_in(self, column))
    return 0


cdef inline int fit_joint(ExactStore self, JointCounts joint, Py_ssize_t rows) except -1 nogil:
    cdef Py_ssize_t spare = min(rows // 2, <Py_ssize_t>SPARE_CELLS)
    if spare:
        spare //= self.variable_count - self.width
    cdef Py_ssize_t first = ids_in(self, member_at(joint, 0)), second = ids_in(self, member_at(joint, 1))
    if not self.is_frugal:
        spare = max(spare, min(CELLS_PER_VALUE * (first + second), <Py_ssize_t>SPARE_CELLS))
    return joint.fit(first, second, spare)


cdef inline int locate_joint(ExactStore self, JointCounts joint, Rows* rows, uint32_t* cells) except -1 nogil:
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


cdef inline void add_to_total(ExactStore self, Py_ssize_t count, Weights weights, int sign) noexcept nogil:
    cdef Py_ssize_t row
    cdef int64_t weight = count
    if weights.floats:
        for row in range(count):
            add_compensated(&self.float_total, weights.floats[row])
        return
    if weights.integers:
        weight = 0
        for row in range(count):
            weight += weights.integers[row]
    if self.is_float:
        add_compensated(&self.float_total, <double>weight)
    else:
        self.integer_total += sign * weight


cdef int translate_all(ExactStore self, ExactStore other, Buffer* targets) except -1 nogil:
    """Find or make, for each counted cell of each of other's variables, its cell here."""
    cdef Py_ssize_t variable
    cdef uint32_t* cells
    for variable in range(self.variable_count):
        self.last_variable = variable
        resize(targets + variable, (<CellCounts>item_at(other.counts, variable)).size, 4)
        cells = <uint32_t*>targets[variable].data
        if variable < self.width:
            translate_values(
                <Dictionary>item_at(self.dictionaries, variable),
                <Dictionary>item_at(other.dictionaries, variable),
                <CellCounts>item_at(other.counts, variable),
                cells,
            )
            fit_column(self, variable, <CellCounts>item_at(self.counts, variable))
        else:
            fit_joint(self, <JointCounts>item_at(self.counts, variable), other.integer_total)
            (<JointCounts>item_at(self.counts, variable)).translate(
                <JointCounts>item_at(other.counts, variable), targets, cells
            )
    return 0


cdef size_t room_to_index(ExactStore self, Dictionary dictionary) noexcept:
    return self.room() if dictionary is not None and dictionary.unindexed else 0


cdef cnp.ndarray copy_to_array(const void* data, Py_ssize_t length, dtype):
    cdef cnp.ndarray array = np.empty(length, dtype)
    if length:
        memcpy(cnp.PyArray_DATA(array), data, cnp.PyArray_NBYTES(array))
    return array


cdef class ExactStore(Store):
    def __init__(self, Py_ssize_t width, tuple joints not None, bint drop_missing):
        cdef CellCounts counts
        self.configure(width, joints, drop_missing)
        self.takes_fractions = True
        self.dictionaries = tuple([Dictionary.__new__(Dictionary) for _ in range(width)])
        columns = [CellCounts.__new__(CellCounts) for _ in range(width)]
        self.counts = tuple(columns + [new_joint(members) for members in joints])
        for counts in self.counts:
            counts.drop_missing = drop_missing

    def __dealloc__(self):
        release(&self.row_ids)

    cdef int admit(self, bint is_float, double weight, bint has_times) except -1:
        if is_float and not self.takes_fractions:
            raise ValueError("with window= or memory=, weights must be whole numbers; half_life= takes any")
        if is_float or self.is_float:
            if not weight + self.float_total.rounded < FLOAT_LIMIT:
                raise OverflowError("the total weight would pass 1e300; scale the weights down")
        elif weight + <double>self.integer_total >= INTEGER_LIMIT:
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
        if rows.weights.floats:
            self.make_float()
        self.apply(rows, 0, rows.count, rows.weights)
        return 0

    cdef int locate(self, Rows* rows) except -1 nogil:
        cdef Py_ssize_t variable
        for variable in range(self.width):
            fit_column(self, variable, <CellCounts>item_at(self.counts, variable))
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
            (<CellCounts>item_at(self.counts, variable)).add(
                cells + variable * rows.stride, count, weights, 1
            )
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
        cdef Weights taken = Weights(weights, NULL)
        cdef Py_ssize_t variable, start, group
        for variable in range(self.width):
            (<CellCounts>item_at(self.counts, variable)).add(ids + variable * stride, count, taken, -1)
        for variable in range(self.width, self.variable_count):
            start = 0
            while start < count:
                group = min(GROUP, count - start)
                (<JointCounts>item_at(self.counts, variable)).locate(ids + start, stride, group, cells)
                (<CellCounts>item_at(self.counts, variable)).add(cells, group, weights_from(taken, start), -1)
                start += group
        add_to_total(self, count, taken, -1)

    cdef void make_float(self) noexcept nogil:
        cdef Py_ssize_t variable
        if not self.is_float:
            for variable in range(self.variable_count):
                (<CellCounts>item_at(self.counts, variable)).make_float()
            self.float_total.rounded, self.integer_total, self.is_float = <double>self.integer_total, 0, True

    cdef tuple add_store(self, ExactStore other, double factor):
        other.catch_up()
        return self.add_prepared(other, factor, None)

    cdef int prepare_addition(self, ExactStore other, bint is_busy, tuple new_ids, list prepared) except -1:
        return 0

    cpdef catch_up(self):
        """Make the dictionaries and the cells hold all that was counted."""

    cdef tuple add_prepared(self, ExactStore other, double factor, list prepared):
        cdef Buffer holder = Buffer(NULL, NULL, 0)
        cdef Py_ssize_t variable
        cdef double weight = value_of(other.float_total) * factor if other.is_float else other.integer_total
        if other is self or other.width != self.width or other.joints != self.joints:
            raise ValueError("only another store of the same variables can be added")
        ExactStore.admit(self, other.is_float, weight, False)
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
            self.prepare_addition(other, other_was_busy, new_ids, prepared)
            with nogil:
                if other.is_float:
                    self.make_float()
                for variable in range(self.variable_count):
                    (<CellCounts>item_at(self.counts, variable)).add_counts(
                        <uint32_t*>targets[variable].data, <CellCounts>item_at(other.counts, variable), factor
                    )
                if self.is_float:
                    add_compensated(&self.float_total, weight)
                else:
                    self.integer_total += other.integer_total
            return new_ids
        finally:
            self.busy, other.busy = False, other_was_busy
            for variable in range(self.variable_count if targets else 0):
                release(targets + variable)
            release(&holder)

    cdef tuple compact(self):
        cdef ExactStore fresh = ExactStore(self.width, self.joints, self.drop_missing)
        cdef tuple new_ids = fresh.add_store(self, 1)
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
                most = max(most, (<CellCounts>item_at(self.counts, variable)).size)
        return most

    cdef double scale(self) noexcept nogil:
        return 1

    cdef size_t footprint(self) noexcept nogil:
        cdef Py_ssize_t variable
        cdef size_t size = self.row_ids.size + OBJECT_BYTES * self.variable_count
        for variable in range(self.variable_count):
            size += (<CellCounts>item_at(self.counts, variable)).footprint()
            if variable < self.width:
                size += (<Dictionary>item_at(self.dictionaries, variable)).footprint()
        return size

    cdef size_t room(self) noexcept nogil:
        return SIZE_MAX

    cdef Summary* summary_of(self, Py_ssize_t variable) except NULL:
        return (<CellCounts>item_at(self.counts, variable)).summarize()

    cdef double entropy_of(self, Py_ssize_t variable) except -1:
        cdef const Summary* summary = self.summary_of(variable)
        return float_entropy(summary) if self.is_float else integer_entropy(summary)

    def merge(self, ExactStore other not None):
        """Add the counts of a store of the same kind: all of them, or on an error none."""
        self.add_store(other, 1)

    def copy_from(self, ExactStore other not None):
        """Make this empty store equal to another of the same kind."""
        self.merge(other)

    @property
    def nbytes(self):
        return self.footprint()

    def total(self):
        """The weight of all rows, complete or not."""
        return value_of(self.float_total) * self.scale() if self.is_float else self.integer_total

    def size(self, Py_ssize_t variable):
        """The weight of the rows that a variable's measures use, and how many distinct values they hold."""
        self.check_variable(variable)
        cdef Summary* summary = self.summary_of(variable)
        if self.is_float:
            return value_of(summary.float_total) * self.scale(), summary.distinct
        return summary.total, summary.distinct

    def count_of(self, Py_ssize_t variable, tuple values not None):
        """The count of one value, given as one Python value for each of the variable's columns."""
        self.check_variable(variable)
        cdef CellCounts counts = self.counts[variable]
        members = (variable,) if variable < self.width else self.joints[variable - self.width]
        ids = [
            self.dictionaries[member].id_of(value, room_to_index(self, self.dictionaries[member]))
            for member, value in zip(members, values, strict=True)
        ]
        cdef int64_t cell = -1
        if min(ids) >= self.drop_missing:
            if variable < self.width:
                cell = ids[0]
            else:
                cell = (<JointCounts>counts).find(ids, room_to_index(self, (<JointCounts>counts).hashed))
        if not 0 <= cell < counts.size:
            return 0.0 if self.is_float else 0
        if self.is_float:
            return (<double*>counts.cells.data)[cell] * self.scale()
        return (<int64_t*>counts.cells.data)[cell]

    def table(self, Py_ssize_t variable):
        """A variable's counted cells, complete or not: an array of ids for each column, and the counts."""
        self.check_variable(variable)
        cdef CellCounts counts = self.counts[variable]
        stored = copy_to_array(counts.cells.data, counts.size, np.float64 if self.is_float else np.int64)
        if self.scale() != 1:
            stored *= self.scale()
        cells = np.flatnonzero(stored).astype(np.uint32)
        ids = (cells,) if variable < self.width else (<JointCounts>counts).ids_of(cells)
        return ids, stored[cells]
