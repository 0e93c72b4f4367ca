"""The sketch of one variable: counters for its entropy, and its heaviest values."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint64_t

from ..base.bits cimport item_at
from ..columns.column cimport Column
from .counters cimport Counters, count_at, weight_of
from ..stores.cells cimport CellCounts
from ..values.dictionary cimport GROUP, Dictionary
from ..values.fingerprints cimport fingerprint_keys, followed_by, is_incomplete
from ..stores.joint cimport JointCounts
from ..values.keys cimport Key, is_missing, missing_key
from .heavy_hitters cimport HeavyHitter, HeavyHitters, credit
from ..base.memory cimport Buffer, release, resize
from ..stores.exact cimport ExactStore


cdef enum:
    MOST_HITTER_BYTES = 256 << 10
    HITTER_BYTES_PER_COLUMN = 512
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


cdef int place(Sketch self, Py_ssize_t variable, members) except -1:
    """Say where in a store the variable and its columns stand."""
    cdef Py_ssize_t member
    self.variable = variable
    for member in range(self.arity):
        (<Py_ssize_t*>self.members.data)[member] = members[member]
    return 0


cdef int start_following(
    Sketch self, HeavyHitter hitter, tuple columns, Py_ssize_t row, const Key* keys
) except -1 nogil:
    cdef Key* value = <Key*>self.row.data
    cdef Py_ssize_t member, column
    for member in range(self.arity):
        column = column_at(self, member)
        if keys:
            value[member] = keys[column]
        else:
            value[member] = (<Column>item_at(columns, column)).keys(row, 1, value + member)[0]
    return self.heavy_hitters.insert(hitter, value)


@cython.final
cdef class Sketch:
    """It takes at most part_bytes, and as much again for each margin."""

    def __cinit__(self, Py_ssize_t variable, tuple members not None, bint drop_missing, size_t part_bytes):
        self.arity, self.drop_missing = len(members), drop_missing
        resize(&self.members, self.arity, sizeof(Py_ssize_t))
        resize(&self.row, self.arity, sizeof(Key))
        place(self, variable, members)
        self.heavy_hitters = HeavyHitters(self.arity, hitter_bytes(self.arity, part_bytes))
        room = counter_bytes(self.arity, part_bytes)
        self.counters = Counters(room)
        self.margins = tuple([Counters(room) for _ in range(margin_count(self.arity, drop_missing))])
        # A counter of the first level holds this much by chance only if it has 4.5 times its share.
        self.rarest = min(room // 64, 8 * self.heavy_hitters.capacity)
        self.readings = {}

    def __dealloc__(self):
        release(&self.members)
        release(&self.row)

    cdef void add(self, const Fingerprints* hashed) noexcept nogil:
        cdef uint64_t* own = hashed.fingerprints + self.variable * hashed.stride
        cdef const uint64_t* so_far = hashed.fingerprints + column_at(self, 0) * hashed.stride
        cdef const uint64_t* part
        cdef Py_ssize_t member, row
        for member in range(1, self.arity):
            part = hashed.fingerprints + column_at(self, member) * hashed.stride
            for row in range(hashed.count):
                own[row] = followed_by(so_far[row], part[row])
            so_far = own
        cdef int64_t missing = weight_of(own, hashed.weights, hashed.count)
        cdef const uint64_t* skipped = own if missing and self.drop_missing else NULL
        self.missing += missing
        self.highest = self.counters.add(own, skipped, hashed.weights, hashed.count)
        for member in range(margin_count(self.arity, self.drop_missing)):
            part = hashed.fingerprints + column_at(self, member) * hashed.stride
            (<Counters>item_at(self.margins, member)).add(part, skipped, hashed.weights, hashed.count)

    cdef int follow(
        self, const Fingerprints* hashed, tuple columns, Py_ssize_t start, const Key* keys
    ) except -1 nogil:
        cdef const uint64_t* own = hashed.fingerprints + self.variable * hashed.stride
        cdef int64_t weight, threshold = self.counters.total // self.rarest
        cdef uint8_t chosen[GROUP]
        cdef Py_ssize_t index, row, found, done = 0
        cdef HeavyHitter hitter
        while done < hashed.count and self.highest > threshold:
            found = 0
            for index in range(min(GROUP, hashed.count - done)):
                chosen[found] = index
                found += count_at(self.counters, own[done + index]) > threshold
            for index in range(found):
                row = done + chosen[index]
                weight = hashed.weights[row] if hashed.weights else 1
                if weight and not (self.drop_missing and is_incomplete(own[row])):
                    hitter = HeavyHitter(own[row], weight, weight)
                    if not credit(self.heavy_hitters, hitter):
                        start_following(self, hitter, columns, start + row, keys)
            done += GROUP
        return 0

    cdef int add_exact(self, ExactStore store) except -1:
        cdef CellCounts counts = store.counts[self.variable]
        cdef CellColumn column
        cdef Py_ssize_t member, start
        cdef Py_ssize_t variable = self.variable
        cdef list members = [column_at(self, member) for member in range(self.arity)]
        cdef tuple columns = tuple([CellColumn.__new__(CellColumn) for _ in members])
        for member, column in enumerate(columns):
            column.dictionary, column.member = store.dictionaries[members[member]], member
            column.joint = counts if self.arity > 1 else None
        cdef Buffer scratch = Buffer(NULL, NULL, 0)
        resize(&scratch, (self.arity + 1) * GROUP, 8)
        try:
            # As if the store had no other columns, so that the work does not grow with its width.
            place(self, self.arity if self.arity > 1 else 0, range(self.arity))
            for start in range(0, counts.size, CELLS_BETWEEN_SIGNALS):
                with nogil:
                    add_cells(self, columns, counts, start, <uint64_t*>scratch.data)
                PyErr_CheckSignals()
        finally:
            release(&scratch)
            place(self, variable, members)
        return 0

    cdef int add_sketch(self, Sketch other) except -1:
        cdef Counters margin
        self.heavy_hitters.add_hitters(other.heavy_hitters)
        self.counters.add_counters(other.counters)
        for margin, theirs in zip(self.margins, other.margins):
            margin.add_counters(theirs)
        self.missing += other.missing
        self.is_local |= other.is_local
        return 0

    cdef size_t footprint(self) noexcept nogil:
        cdef size_t parts = 1 + margin_count(self.arity, self.drop_missing)
        cdef size_t own = self.members.size + self.row.size + self.heavy_hitters.footprint()
        return own + parts * (self.counters.cells.size + OBJECT_BYTES)


cdef int add_cells(
    Sketch self, tuple columns, CellCounts counts, Py_ssize_t start, uint64_t* scratch
) except -1 nogil:
    cdef Fingerprints hashed = Fingerprints(scratch, GROUP, 0, NULL)
    cdef Py_ssize_t member, column, stop = min(counts.size, start + CELLS_BETWEEN_SIGNALS)
    cdef Key first
    while start < stop:
        hashed.count, hashed.weights = min(GROUP, stop - start), <int64_t*>counts.cells.data + start
        for member in range(self.arity):
            column = column_at(self, member)
            self.is_local |= fingerprint_column(
                <Column>item_at(columns, column), start, hashed.count, scratch + column * GROUP, &first
            )
        self.add(&hashed)
        self.follow(&hashed, columns, start, NULL)
        start += GROUP
    return 0


cdef size_t hitter_bytes(size_t arity, size_t part_bytes) noexcept:
    return max(min(part_bytes // 8, <size_t>MOST_HITTER_BYTES), HITTER_BYTES_PER_COLUMN * arity)


def counter_bytes(arity, part_bytes):
    return part_bytes - hitter_bytes(arity, part_bytes) - OBJECT_BYTES - 24 * arity
