"""Exact counts that put off the work of large tables until it can be done in cache.

It applies to pairs of columns, and to a lone column of numbers or times, whose values fit in 64 bits.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from .backlog cimport PARTS, STAGED_WORDS, Backlog, Counter, release_counter
from ..base.bits cimport item_at
from ..columns.column cimport Column
from .cells cimport CellCounts, Summary, Weights, entropy_if_ready, is_occupied, move_one
from ..values.dictionary cimport GROUP, Dictionary
from .joint cimport PAIR_TAG, JointCounts, member_at
from ..values.keys cimport INTEGER, Key, is_indirect, is_missing, scalar_key, tag_of
from ..base.memory cimport Buffer, release, reserve, resize
from ..base.signals cimport obey_ctrl_c
from .store cimport Rows, begin_change
from .exact cimport ExactStore, known_cell

cnp.import_array()


cdef Py_ssize_t large = 1 << 17  # entries of a table that no longer stays in cache


def set_large(Py_ssize_t entries):
    """For tests: from how many entries on a variable is deferred. Returns the number it was."""
    global large
    before, large = large, entries
    return before


@cython.final
cdef class Deferral:
    """One variable's backlog. Its words are the low halves of keys that have this tag."""

    cdef Backlog backlog
    cdef int tag
    cdef Summary summary
    cdef int64_t summarized_total  # of the store, when the summary was made
    cdef Py_ssize_t summarized_entries


cdef inline void* backlog_at(Deferring self, Py_ssize_t variable) noexcept nogil:
    if self.deferrals is None or (<Deferral>item_at(self.deferrals, variable)).backlog is None:
        return NULL
    return <void*>(<Deferral>item_at(self.deferrals, variable)).backlog


cdef int start_backlog(Deferring self, Py_ssize_t variable, int tag) except -1 with gil:
    if self.deferrals is None:
        self.deferrals = tuple([Deferral() for _ in range(self.variable_count)])
    cdef Deferral deferral = self.deferrals[variable]
    deferral.backlog, deferral.tag, deferral.summarized_total = Backlog(), tag, -1
    return 0


cdef bint defer_column(
    Deferring self, Dictionary dictionary, CellCounts counts, Column column,
    Py_ssize_t start, Py_ssize_t count,
) except -1 nogil:
    """Add a slice of the only column to its backlog, unless it holds values of another kind."""
    cdef Key key
    if not backlog_at(self, 0):
        # Integers in a small range are counted without hashing, which stays quick for longer.
        if dictionary.size <= (16 * large if dictionary.direct.ids.size else large):
            return False
        key = (<Key*>dictionary.entries.data)[1]
        if tag_of(key) < INTEGER or is_indirect(key):
            return False
        start_backlog(self, 0, tag_of(key))

    cdef uint64_t* words = (<Backlog>backlog_at(self, 0)).room(count)
    cdef uint64_t high = scalar_key((<Deferral>item_at(self.deferrals, 0)).tag, 0).high
    cdef Key scratch[GROUP]
    cdef const Key* keys
    cdef Py_ssize_t row, group, done = 0, present = 0
    cdef bint foreign = False
    while done < count:
        group = min(GROUP, count - done)
        keys = column.keys(start + done, group, scratch)
        for row in range(group):
            words[present] = keys[row].low
            present += keys[row].high == high
            foreign |= (keys[row].high != high) & (not is_missing(keys[row]))
        if foreign:
            return False
        done += group
    cdef uint32_t missing_cell = 0
    cdef int64_t missing = count - present
    counts.grow(dictionary.size)
    counts.add(&missing_cell, 1, Weights(&missing, NULL), 1)
    (<Backlog>backlog_at(self, 0)).commit(present)
    dictionary.spellings |= column.spellings
    self.integer_total += count
    return True


cdef inline int prepare_pair(
    Deferring self, Py_ssize_t variable, JointCounts joint, Rows* rows
) except -1 nogil:
    joint.is_deferred = False
    if joint.arity != 2 or joint.hashed is None or not is_plain(self, rows):
        return 0
    if not backlog_at(self, variable):
        if joint.size <= large:
            return 0
        start_backlog(self, variable, PAIR_TAG)
    cdef uint64_t* words = (<Backlog>backlog_at(self, variable)).room(rows.count)
    cdef const uint32_t* first = rows.ids + member_at(joint, 0) * rows.stride
    cdef const uint32_t* second = rows.ids + member_at(joint, 1) * rows.stride
    cdef Py_ssize_t row
    for row in range(rows.count):
        words[row] = first[row] | <uint64_t>second[row] << 32
    joint.is_deferred = True
    return 0


cdef inline bint is_plain(Deferring self, const Rows* rows) noexcept nogil:
    return self.defers and not self.is_float and rows.weights.integers == NULL and rows.weights.floats == NULL


cdef bint word_of(Deferring self, Py_ssize_t variable, Py_ssize_t cell, uint64_t* word) noexcept nogil:
    """The word of a counted cell, if it has one."""
    if variable:
        word[0] = (<JointCounts>item_at(self.counts, variable)).member_id(cell, 0)
        word[0] |= <uint64_t>(<JointCounts>item_at(self.counts, variable)).member_id(cell, 1) << 32
        return True
    cdef Key key = (<Key*>(<Dictionary>item_at(self.dictionaries, 0)).entries.data)[cell]
    word[0] = key.low
    return tag_of(key) == (<Deferral>item_at(self.deferrals, 0)).tag


cdef int move_cells_to_backlog(
    Deferring self, Py_ssize_t variable, CellCounts counts, Backlog backlog, Buffer* scratch
) except -1 nogil:
    """Afterwards no value is counted in both places."""
    resize(scratch, 3 * STAGED_WORDS, 8)
    cdef uint64_t* words = <uint64_t*>scratch.data
    cdef int64_t* weights = <int64_t*>words + STAGED_WORDS
    cdef uint32_t* cells = <uint32_t*>(weights + STAGED_WORDS)
    cdef Py_ssize_t count, cell = 0
    while cell < counts.size:
        count = 0
        while cell < counts.size and count < STAGED_WORDS:
            if is_occupied(counts, cell) and word_of(self, variable, cell, words + count):
                cells[count], weights[count] = cell, (<int64_t*>counts.cells.data)[cell]
                count += 1
            cell += 1
        backlog.add(words, weights, count)
        counts.add(cells, count, Weights(weights, NULL), -1)
    return 0


cdef int move_backlog_to_cells(
    Backlog backlog, int tag, CellCounts counts, Dictionary dictionary, Counter* counter, Buffer* scratch
) except -1 nogil:
    """A part at a time, so that a failure loses nothing. Without a dictionary, counts is a grid."""
    cdef Py_ssize_t part, row, distinct, unchecked = 0
    cdef const uint64_t* words
    cdef uint32_t* cells
    cdef Key* keys
    backlog.seal()
    if dictionary is not None:
        dictionary.index()
    for part in range(PARTS):
        distinct = backlog.count_part(part, counter)
        reserve(scratch, distinct + 1, sizeof(Key) + 4)
        words, keys = <uint64_t*>counter.words.data + 1, <Key*>scratch.data
        cells = <uint32_t*>(keys + distinct)
        if dictionary is None:
            for row in range(distinct):
                cells[row] = <uint32_t>words[row] * (<JointCounts>counts).stride + (words[row] >> 32)
        else:
            if not part:  # room for all, in one step
                row = dictionary.size + min(backlog.entries, distinct * (PARTS + PARTS // 16))
                reserve(&dictionary.entries, row, sizeof(Key))
                reserve(&counts.cells, row, 8)
            for row in range(distinct):
                keys[row] = scalar_key(tag, words[row])
            dictionary.intern_distinct(keys, distinct, cells)
            counts.grow(dictionary.size)
        counts.add(cells, distinct, Weights(<int64_t*>counter.counts.data + 1, NULL), 1)
        backlog.forget_part(part)
        obey_ctrl_c(&unchecked, distinct)
    return 0


cdef int catch_up_with(Deferring self, Py_ssize_t variable) except -1:
    cdef Deferral deferral = self.deferrals[variable]
    cdef CellCounts counts = self.counts[variable]
    cdef Dictionary dictionary = self.dictionaries[0]
    cdef Buffer scratch = Buffer(NULL, NULL, 0)
    cdef Counter counter
    memset(&counter, 0, sizeof(counter))
    self.last_variable = variable
    if variable:
        first, second = self.joints[variable - self.width]
        (<JointCounts>counts).fit(self.dictionaries[first].size, self.dictionaries[second].size, 0)
        dictionary = (<JointCounts>counts).hashed
    try:
        with nogil:
            move_backlog_to_cells(deferral.backlog, deferral.tag, counts, dictionary, &counter, &scratch)
    finally:
        release_counter(&counter)
        release(&scratch)
    deferral.backlog = None
    return 0


cdef class Deferring(ExactStore):
    def __cinit__(self):
        self.defers = True

    cdef int admit(self, bint is_float, double weight, bint has_times) except -1:
        ExactStore.admit(self, is_float, weight, has_times)
        if is_float and self.deferrals is not None:
            catch_up_with_all(self)
        return 0

    cdef int add_slice(self, tuple columns, Py_ssize_t start, Rows* rows) except -1 nogil:
        self.last_variable = 0
        if self.width == 1 and is_plain(self, rows) and defer_column(
            self, <Dictionary>item_at(self.dictionaries, 0), <CellCounts>item_at(self.counts, 0),
            <Column>item_at(columns, 0), start, rows.count,
        ):
            return 0
        return ExactStore.add_slice(self, columns, start, rows)

    cdef int record(self, Rows* rows) except -1 nogil:
        cdef Py_ssize_t variable
        for variable in range(self.width, self.variable_count):
            self.last_variable = variable
            prepare_pair(self, variable, <JointCounts>item_at(self.counts, variable), rows)
        ExactStore.record(self, rows)
        for variable in range(self.width, self.variable_count if self.deferrals is not None else 0):
            if (<JointCounts>item_at(self.counts, variable)).is_deferred:
                (<Backlog>backlog_at(self, variable)).commit(rows.count)
        return 0

    cdef bint add_known(self, Key key, int spellings) noexcept:
        cdef int64_t cell = known_cell(self, key, spellings)
        if cell >= 0:
            move_one(<CellCounts>item_at(self.counts, 0), -1, cell)
            self.integer_total += 1
        return cell >= 0

    cdef double ready_entropy(self, Py_ssize_t variable) noexcept:
        return entropy_if_ready(<CellCounts>item_at(self.counts, variable)) if self.deferrals is None else -1

    cdef double entropy_of(self, Py_ssize_t variable) except -1:
        return NAN if self.busy and backlog_at(self, variable) else ExactStore.entropy_of(self, variable)

    cdef Summary* summary_of(self, Py_ssize_t variable) except NULL:
        if not backlog_at(self, variable):
            return ExactStore.summary_of(self, variable)
        cdef Deferral deferral = self.deferrals[variable]
        if deferral.summarized_total == self.integer_total:
            return &deferral.summary
        cdef CellCounts counts = self.counts[variable]
        cdef Backlog backlog = deferral.backlog
        cdef Py_ssize_t entries = backlog.entries + backlog.staged_count
        # Counting the backlog again must be paid for by the rows since the last read.
        if 4 * (entries - deferral.summarized_entries) < entries + counts.size:
            self.catch_up()
            return ExactStore.summary_of(self, variable)
        cdef Buffer scratch = Buffer(NULL, NULL, 0)
        begin_change(self)
        try:
            with nogil:
                move_cells_to_backlog(self, variable, counts, backlog, &scratch)
            deferral.summarized_total, deferral.summary = -1, counts.summarize()[0]
            backlog.summarize(&deferral.summary, self.drop_missing and variable > 0)
        finally:
            self.busy = False
            release(&scratch)
        deferral.summarized_total, deferral.summarized_entries = self.integer_total, backlog.entries
        return &deferral.summary

    cpdef catch_up(self):
        if self.deferrals is not None:
            begin_change(self)
            try:
                catch_up_with_all(self)
            finally:
                self.busy = False

    cdef int prepare_addition(self, ExactStore other, bint is_busy, tuple new_ids, list prepared) except -1:
        cdef Py_ssize_t variable
        cdef Backlog theirs
        cdef Deferral deferral
        for variable, deferral in enumerate((<Deferring>other).deferrals if is_deferring(other) else ()):
            if (theirs := deferral.backlog) is None:
                continue
            if is_busy:
                theirs = theirs.duplicate()
            if variable:
                first, second = [new_ids[column] for column in self.joints[variable - self.width]]
                theirs = theirs.translated(cnp.PyArray_DATA(first), cnp.PyArray_DATA(second))
            else:  # The dictionary goes on showing what kind of values there are.
                (<Dictionary>self.dictionaries[0]).intern_one(example(other.dictionaries[0], deferral.tag))
            if not backlog_at(self, variable):
                start_backlog(self, variable, deferral.tag)
            (<Backlog>backlog_at(self, variable)).prepare_to_share(theirs)
            prepared.append((<Backlog>backlog_at(self, variable), theirs))
        return 0

    cdef tuple add_store(self, ExactStore other, double factor):
        cdef Backlog ours, theirs
        cdef list prepared = []
        if other.is_float:
            self.catch_up()
        if is_deferring(other) and not (self.defers and not self.is_float and have_one_tag(self, other)):
            (<Deferring>other).catch_up()
        cdef tuple new_ids = self.add_prepared(other, factor, prepared)
        for ours, theirs in prepared:
            ours.share(theirs)
        return new_ids

    cdef Py_ssize_t waiting(self) noexcept nogil:
        cdef Py_ssize_t variable, entries = 0
        for variable in range(self.variable_count if self.deferrals is not None else 0):
            if backlog_at(self, variable):
                entries += (<Backlog>backlog_at(self, variable)).entries + STAGED_WORDS
        return entries

    cdef size_t footprint(self) noexcept nogil:
        cdef Py_ssize_t variable
        cdef size_t size = ExactStore.footprint(self)
        for variable in range(self.variable_count if self.deferrals is not None else 0):
            if backlog_at(self, variable):
                size += (<Backlog>backlog_at(self, variable)).footprint()
        return size

    def count_of(self, variable, values):
        self.catch_up_on(variable)
        return ExactStore.count_of(self, variable, values)

    def table(self, variable):
        self.catch_up_on(variable)
        return ExactStore.table(self, variable)

    def empty_like(self):
        return Deferring(self.width, self.joints, self.drop_missing)

    def catch_up_on(self, Py_ssize_t variable):
        self.check_variable(variable)
        if backlog_at(self, variable):
            self.catch_up()


cdef int catch_up_with_all(Deferring self) except -1:
    cdef Py_ssize_t variable
    self.defers = False
    for variable in range(self.variable_count):
        if backlog_at(self, variable):
            catch_up_with(self, variable)
    self.deferrals = None
    for joint in self.counts[self.width:]:
        (<JointCounts>joint).is_deferred = False
    return 0


cdef inline bint is_deferring(ExactStore store) noexcept:
    return isinstance(store, Deferring) and (<Deferring>store).deferrals is not None


cdef bint have_one_tag(Deferring first, Deferring second) except -1:
    if not (backlog_at(first, 0) and backlog_at(second, 0)):
        return True
    return (<Deferral>first.deferrals[0]).tag == (<Deferral>second.deferrals[0]).tag


cdef Key example(Dictionary dictionary, int tag) noexcept:
    cdef const Key* key = <Key*>dictionary.entries.data
    while tag_of(key[0]) != tag:
        key += 1
    return key[0]
