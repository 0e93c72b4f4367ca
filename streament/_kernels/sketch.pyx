"""The sketch of one variable: counters for its entropy, and its heaviest values."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint64_t

from .bits cimport item_at
from .columns cimport Column
from .counters cimport Counters, count_at, weight_of
from .counts cimport Counts
from .dictionary cimport GROUP, Dictionary
from .fingerprints cimport fingerprint_keys, followed_by, is_incomplete
from .joint cimport JointCounts
from .keys cimport Key, is_missing, missing_key
from .leaders cimport Leader, Leaders, credit
from .memory cimport Buffer, release, resize
from .tally cimport Tally


cdef enum:
    MOST_LEADER_BYTES = 256 << 10
    LEADER_BYTES_PER_COLUMN = 512
    OBJECT_BYTES = 1500  # the Python objects around one set of counters, and what readers cache of it
    CELLS_BETWEEN_SIGNALS = 1 << 20


cdef int fingerprint_column(
    Column column, Py_ssize_t start, Py_ssize_t count, uint64_t* fingerprints, Key* first
) except -1 nogil:
    cdef Key scratch[GROUP]
    cdef const Key* keys
    cdef Py_ssize_t group, done = 0
    cdef int is_local = 0
    first[0] = missing_key()
    while done < count:
        group = min(GROUP, count - done)
        keys = column.keys(start + done, group, scratch)
        is_local |= fingerprint_keys(keys, group, fingerprints + done)
        if is_missing(first[0]):
            first[0] = keys[0]
        done += group
    return is_local


@cython.final
cdef class CellColumn(Column):
    """For each cell of exact counts, its value in one column."""

    cdef Dictionary dictionary
    cdef JointCounts joint  # None for a single column
    cdef Py_ssize_t member

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        cdef const Key* values = <Key*>self.dictionary.entries.data
        cdef Py_ssize_t row, id_
        if self.joint is None:
            return values + start
        for row in range(count):
            id_ = self.joint.member_id(start + row, self.member)
            scratch[row] = values[id_ if id_ < self.dictionary.size else 0]  # a grid has spare cells
        return scratch


cdef int start_following(
    Sketch self, Leader leader, tuple columns, Py_ssize_t row, const Key* keys
) except -1 nogil:
    cdef Key* value = <Key*>self.row.data
    cdef Py_ssize_t member, column
    for member in range(self.arity):
        column = column_at(self, member)
        if keys:
            value[member] = keys[column]
        else:
            value[member] = (<Column>item_at(columns, column)).keys(row, 1, value + member)[0]
    return self.leaders.insert(leader, value)


@cython.final
cdef class Sketch:
    """It takes at most part_bytes, and as much again for each margin."""

    def __cinit__(self, Py_ssize_t variable, tuple members not None, bint drop_missing, size_t part_bytes):
        cdef Py_ssize_t member
        self.variable, self.arity, self.drop_missing = variable, len(members), drop_missing
        resize(&self.members, self.arity, sizeof(Py_ssize_t))
        resize(&self.row, self.arity, sizeof(Key))
        for member in range(self.arity):
            (<Py_ssize_t*>self.members.data)[member] = members[member]
        self.leaders = Leaders(self.arity, leader_bytes(self.arity, part_bytes))
        room = counter_bytes(self.arity, part_bytes)
        self.counters = Counters(room)
        self.margins = tuple([Counters(room) for _ in range(margin_count(self.arity, drop_missing))])
        # A counter of the first level holds this much by chance only if it has 4.5 times its share.
        self.rarest = min(room // 64, 8 * self.leaders.capacity)
        self.readings = {}

    def __dealloc__(self):
        release(&self.members)
        release(&self.row)

    cdef void add(self, const Prints* prints) noexcept nogil:
        cdef uint64_t* own = prints.fingerprints + self.variable * prints.stride
        cdef const uint64_t* so_far = prints.fingerprints + column_at(self, 0) * prints.stride
        cdef const uint64_t* part
        cdef Py_ssize_t member, row
        for member in range(1, self.arity):
            part = prints.fingerprints + column_at(self, member) * prints.stride
            for row in range(prints.count):
                own[row] = followed_by(so_far[row], part[row])
            so_far = own
        cdef int64_t missing = weight_of(own, prints.weights, prints.count)
        cdef const uint64_t* skipped = own if missing and self.drop_missing else NULL
        self.missing += missing
        self.highest = self.counters.add(own, skipped, prints.weights, prints.count)
        for member in range(margin_count(self.arity, self.drop_missing)):
            part = prints.fingerprints + column_at(self, member) * prints.stride
            (<Counters>item_at(self.margins, member)).add(part, skipped, prints.weights, prints.count)

    cdef int follow(
        self, const Prints* prints, tuple columns, Py_ssize_t start, const Key* keys
    ) except -1 nogil:
        cdef const uint64_t* own = prints.fingerprints + self.variable * prints.stride
        cdef int64_t weight, threshold = self.counters.total // self.rarest
        cdef uint8_t chosen[GROUP]
        cdef Py_ssize_t index, row, found, done = 0
        cdef Leader leader
        while done < prints.count and self.highest > threshold:
            found = 0
            for index in range(min(GROUP, prints.count - done)):
                chosen[found] = index
                found += count_at(self.counters, own[done + index]) > threshold
            for index in range(found):
                row = done + chosen[index]
                weight = prints.weights[row] if prints.weights else 1
                if weight and not (self.drop_missing and is_incomplete(own[row])):
                    leader = Leader(own[row], weight, weight)
                    if not credit(self.leaders, leader):
                        start_following(self, leader, columns, start + row, keys)
            done += GROUP
        return 0

    cdef int add_exact(self, Tally tally) except -1:
        cdef Counts counts = tally.counts[self.variable]
        cdef CellColumn column
        cdef Py_ssize_t member, start
        cdef list by_position = [None] * tally.width
        for member in range(self.arity):
            column = by_position[column_at(self, member)] = CellColumn.__new__(CellColumn)
            column.dictionary, column.member = tally.dictionaries[column_at(self, member)], member
            column.joint = counts if self.arity > 1 else None
        cdef tuple columns = tuple(by_position)
        cdef Buffer scratch = Buffer(NULL, NULL, 0)
        resize(&scratch, (self.variable + 1) * GROUP, 8)
        try:
            for start in range(0, counts.size, CELLS_BETWEEN_SIGNALS):
                with nogil:
                    add_cells(self, columns, counts, start, <uint64_t*>scratch.data)
                PyErr_CheckSignals()
        finally:
            release(&scratch)
        return 0

    cdef int add_sketch(self, Sketch other) except -1:
        cdef Counters margin
        self.leaders.add_leaders(other.leaders)
        self.counters.add_counters(other.counters)
        for margin, theirs in zip(self.margins, other.margins):
            margin.add_counters(theirs)
        self.missing += other.missing
        self.is_local |= other.is_local
        return 0

    cdef size_t footprint(self) noexcept nogil:
        cdef size_t parts = 1 + margin_count(self.arity, self.drop_missing)
        cdef size_t own = self.members.size + self.row.size + self.leaders.footprint()
        return own + parts * (self.counters.cells.size + OBJECT_BYTES)


cdef int add_cells(
    Sketch self, tuple columns, Counts counts, Py_ssize_t start, uint64_t* scratch
) except -1 nogil:
    cdef Prints prints = Prints(scratch, GROUP, 0, NULL)
    cdef Py_ssize_t member, column, stop = min(counts.size, start + CELLS_BETWEEN_SIGNALS)
    cdef Key first
    while start < stop:
        prints.count, prints.weights = min(GROUP, stop - start), <int64_t*>counts.cells.data + start
        for member in range(self.arity):
            column = column_at(self, member)
            self.is_local |= fingerprint_column(
                <Column>item_at(columns, column), start, prints.count, scratch + column * GROUP, &first
            )
        self.add(&prints)
        self.follow(&prints, columns, start, NULL)
        start += GROUP
    return 0


cdef size_t leader_bytes(size_t arity, size_t part_bytes) noexcept:
    return max(min(part_bytes // 8, <size_t>MOST_LEADER_BYTES), LEADER_BYTES_PER_COLUMN * arity)


def counter_bytes(arity, part_bytes):
    return part_bytes - leader_bytes(arity, part_bytes) - OBJECT_BYTES - 24 * arity
