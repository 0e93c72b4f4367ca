"""Exact counts over the last events, or the last span of time."""

import numpy as np

from ..columns.column import CodedColumn, KeyColumn

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from ..base.bits cimport item_at
from .cells cimport CellCounts, move_one
from .forgetting cimport Forgetting, arrival, elapsed
from ..values.keys cimport Key
from ..base.memory cimport Buffer, release, resize
from .store cimport Rows
from .exact cimport ExactStore, known_cell

cnp.import_array()


cdef enum:
    SLACK = 1024  # rows and dead values that are not worth tidying away


@cython.final
cdef class Window(Forgetting):
    """`length` is a number of events, where a row of weight w is w of them, or nanoseconds."""

    cdef uint64_t length
    # The rows inside are at head up to tail. They slide back when tail meets capacity, which keeps
    # them contiguous, unlike a ring.
    cdef Buffer ids  # a run of capacity ids for each column
    cdef Buffer weights  # empty while every weight has been 1
    cdef Buffer times  # empty unless by_time
    cdef Py_ssize_t head, tail, capacity

    def __init__(self, width, joints, drop_missing, by_time, uint64_t length):
        Forgetting.__init__(self, width, joints, drop_missing, by_time)
        self.length, self.takes_fractions = length, False

    def __dealloc__(self):
        release(&self.ids)
        release(&self.weights)
        release(&self.times)

    cdef inline uint32_t* ids_of(self, Py_ssize_t column) noexcept nogil:
        return <uint32_t*>self.ids.data + column * self.capacity

    cdef int move_rows(self, Py_ssize_t capacity, bint weighted) except -1 nogil:
        """Move the rows to the front of buffers of this capacity."""
        cdef Py_ssize_t column, row, held = self.tail - self.head
        cdef Buffer ids = self.ids, weights = self.weights, times = self.times
        cdef bint in_place = capacity == self.capacity and weighted == (self.weights.size > 0)
        if not in_place:
            ids = weights = times = Buffer(NULL, NULL, 0)
            with gil:
                try:
                    resize(&ids, self.width * capacity, 4)
                    resize(&weights, capacity * weighted, 8)
                    resize(&times, capacity * self.by_time, 8)
                except MemoryError:
                    release(&ids)
                    release(&weights)
                    raise
        for column in range(self.width if held else 0):
            memmove(<uint32_t*>ids.data + column * capacity, self.ids_of(column) + self.head, 4 * held)
        if self.weights.size:
            memmove(weights.data, <int64_t*>self.weights.data + self.head, 8 * held)
        elif weighted:
            for row in range(held):
                (<int64_t*>weights.data)[row] = 1
        if self.by_time and held:
            memmove(times.data, <int64_t*>self.times.data + self.head, 8 * held)
        if not in_place:
            release(&self.ids)
            release(&self.weights)
            release(&self.times)
        self.ids, self.weights, self.times = ids, weights, times
        self.head, self.tail, self.capacity = 0, held, capacity
        return 0

    cdef int record(self, Rows* rows) except -1 nogil:
        cdef Py_ssize_t needed = self.tail - self.head + rows.count
        cdef bint weighted = rows.weights.integers != NULL or self.weights.size > 0
        if self.tail + rows.count > self.capacity or weighted != (self.weights.size > 0):
            self.move_rows(self.capacity if 3 * needed <= 2 * self.capacity else 2 * needed, weighted)
        ExactStore.record(self, rows)
        self.push(rows)
        self.forget()
        return 0

    cdef bint add_known(self, Key key, int spellings) noexcept:
        if self.by_time or self.weights.size or self.tail == self.capacity:
            return False
        cdef int64_t cell = known_cell(self, key, spellings)
        if cell < 0:
            return False
        cdef bint is_full = <uint64_t>(self.tail - self.head) == self.length
        cdef int64_t leaving = <int64_t>self.ids_of(0)[self.head] if is_full else -1
        move_one(<CellCounts>item_at(self.counts, 0), leaving, cell)
        self.ids_of(0)[self.tail] = cell
        self.head, self.tail = self.head + is_full, self.tail + 1
        self.integer_total += not is_full
        return True

    cdef inline void push(self, const Rows* rows) noexcept nogil:
        cdef Py_ssize_t column, row
        cdef int64_t weight
        if rows.count > 1 and not self.weights.size and not self.by_time:
            for column in range(self.width):
                memcpy(self.ids_of(column) + self.tail, rows.ids + column * rows.stride, 4 * rows.count)
            self.tail += rows.count
            return
        for row in range(rows.count):
            weight = rows.weights.integers[row] if rows.weights.integers else 1
            for column in range(self.width):
                self.ids_of(column)[self.tail] = rows.ids[column * rows.stride + row]
            if self.weights.size:
                (<int64_t*>self.weights.data)[self.tail] = weight
            if self.by_time:
                (<int64_t*>self.times.data)[self.tail] = arrival(self, rows, row)
            self.tail += weight != 0

    cdef void forget(self) noexcept nogil:
        cdef int64_t* weights = <int64_t*>self.weights.data if self.weights.size else NULL
        cdef const int64_t* times = <int64_t*>self.times.data
        cdef int64_t excess = 0
        cdef Py_ssize_t kept = self.head
        if self.by_time:
            while kept < self.tail and elapsed(times[kept], self.now) >= self.length:
                kept += 1
        elif weights:
            excess = self.integer_total - <int64_t>self.length
            while excess > 0 and weights[kept] <= excess:
                excess -= weights[kept]
                kept += 1
        else:
            kept = max(kept, self.tail - <Py_ssize_t>self.length)
        if kept > self.head:
            self.retract(
                self.ids_of(0) + self.head, self.capacity, kept - self.head,
                weights + self.head if weights else NULL,
            )
            self.head = kept
        if excess > 0:  # the oldest row is only partly outside
            self.retract(self.ids_of(0) + kept, self.capacity, 1, &excess)
            weights[kept] -= excess

    cdef int tidy(self) except -1 nogil:
        cdef Py_ssize_t held = self.tail - self.head
        if self.most_entries() > held + held // 2 + SLACK:
            drop_dead_values(self)
        if self.capacity > 8 * (held + 16 * SLACK):
            self.move_rows(2 * held + SLACK, self.weights.size > 0)
        return 0

    cdef size_t footprint(self) noexcept nogil:
        return ExactStore.footprint(self) + self.ids.size + self.weights.size + self.times.size

    def events(self):
        """The rows inside, oldest first, as the arguments of an update that rebuilds them."""
        cdef Py_ssize_t column, held = self.tail - self.head
        cdef cnp.ndarray ids = np.empty((self.width, held), np.uint32)
        for column in range(self.width if held else 0):
            memcpy(cnp.PyArray_GETPTR2(ids, column, 0), self.ids_of(column) + self.head, 4 * held)
        columns = [
            CodedColumn(run, KeyColumn.of_dictionary(dictionary))
            for run, dictionary in zip(ids, self.dictionaries)
        ]
        return columns, self.copy_run(&self.weights), self.copy_run(&self.times)

    cdef object copy_run(self, const Buffer* run):
        if not run.size:
            return None
        cdef cnp.ndarray copy = np.empty(self.tail - self.head, np.int64)
        memcpy(cnp.PyArray_DATA(copy), <int64_t*>run.data + self.head, cnp.PyArray_NBYTES(copy))
        return copy

    def merge(self, other):
        raise ValueError("windows do not merge: which events are the last would be undefined")

    def copy_from(self, Window other not None):
        self.update(*other.events())
        self.resume(other.clock, other.now)


cdef int drop_dead_values(Window window) except -1 with gil:
    cdef tuple new_ids = window.compact()
    cdef const uint32_t* renumbered
    cdef uint32_t* ids
    cdef Py_ssize_t column, row
    for column in range(window.width):
        renumbered, ids = <uint32_t*>cnp.PyArray_DATA(new_ids[column]), window.ids_of(column)
        for row in range(window.head, window.tail):
            ids[row] = renumbered[ids[row]]
    return 0
