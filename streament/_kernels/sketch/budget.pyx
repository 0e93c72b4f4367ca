"""The store of memory=: exact while everything fits, and then with sketches for the largest variables."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ..base.bits cimport item_at
from ..columns.column cimport Column
from .counters cimport weight_of
from ..stores.cells cimport CellCounts, Weights
from ..stores.deferring cimport Deferring
from ..values.dictionary cimport Dictionary
from .exact_parts cimport claim_joints, exact_part, note_kind, note_kinds
from ..values.fingerprints cimport fingerprint_keys
from ..stores.joint cimport JointCounts
from ..values.keys cimport OBJECT, Key, length_of, tag_of
from ..base.memory cimport Buffer, release, reserve, resize
from .sketch cimport Fingerprints, Sketch, fingerprint_column, margin_count
from ..stores.store cimport Rows, begin_change
from ..stores.exact cimport ExactStore

from ...base.messages import Message, Option


cdef enum:
    SMALLEST_PART = 16 << 10
    SMALLEST_PART_PER_COLUMN = 2 << 10
    LARGEST_PART = 8 << 20  # errs by about 0.001 bits, and still stays in cache
    BOOKKEEPING = 3500  # for each variable, beside its sketch
    SKETCHED_ROWS = 2048  # at a go
    SMALLEST_TO_DEFER = 64 << 20
    CAUGHT_UP_BYTES = 96  # what a row in a backlog may come to take in a table
    LONG_VALUE = 4096
    LOCAL = 2  # its sketches know that they hold fingerprints of this process alone
    ROUNDS = 8  # of making sketches: each passes over all variables, and holds its counts in both forms
    UNCHECKED_ROWS = 64  # single rows between two looks at a footprint that is far below the budget

SETTINGS = "width", "joints", "drop_missing", "budget"


def count_parts(width, joints, drop_missing):
    return width + sum([1 + margin_count(len(members), drop_missing) for members in joints])


def smallest_budget(width, joints, drop_missing):
    """Enough for every variable to become a sketch."""
    widest = max(map(len, joints), default=1)
    return count_parts(width, joints, drop_missing) * max(SMALLEST_PART, SMALLEST_PART_PER_COLUMN * widest)


def ample_budget(width, joints, drop_missing):
    """From here up, sketches have one size."""
    return count_parts(width, joints, drop_missing) * LARGEST_PART


def hand_over(Deferring store not None, Deferring heir not None):
    """Give integer counts to an empty store of the same variables, which has another budget or none."""
    if store.is_float or heir.integer_total or (store.width, store.joints) != (heir.width, heir.joints):
        raise ValueError(Message("only whole counts can be given another ", Option("memory")))
    cdef Budget old, new
    if isinstance(store, Budget) and store.sketch_count:
        old = store
        if not isinstance(heir, Budget) or heir.part_bytes != old.part_bytes:
            cause = f"some columns are estimates for {old.budget:,} bytes, and cannot change their size"
            raise ValueError(Message(f"{cause}; count every part with ", Option("memory", old.budget)))
        new = heir
        new.sketches, new.sketch_count, new.exact_part = old.sketches, old.sketch_count, old.exact_part
        memcpy(new.printed.data, old.printed.data, store.width)
    heir.dictionaries, heir.counts, heir.integer_total = store.dictionaries, store.counts, store.integer_total
    heir.deferrals, heir.defers = store.deferrals, heir.defers and store.defers
    if isinstance(heir, Budget):
        heir.enforce()


@cython.final
cdef class Budget(Deferring):
    """A sketched variable keeps its number, with empty counts. The others count through `exact_part`."""

    cdef readonly size_t budget
    cdef readonly size_t part_bytes  # what one set of counters may take
    cdef readonly tuple sketches  # for each variable, a Sketch or None
    cdef readonly Py_ssize_t sketch_count
    cdef readonly ExactStore exact_part  # None while no variable is a sketch, and once all are
    cdef Buffer printed  # a byte for each column: 0 if no sketch needs its fingerprints, or 1, or LOCAL
    cdef Py_ssize_t speculation  # the most rows that tables may be sized for before their values are seen
    cdef Py_ssize_t unchecked_rows
    cdef Buffer scratch
    cdef tuple batch, exact_batch  # the columns of an update, and those of them that are exact

    def __init__(self, Py_ssize_t width, tuple joints not None, bint drop_missing, size_t budget):
        ExactStore.__init__(self, width, joints, drop_missing)
        if budget < smallest_budget(width, joints, drop_missing):
            raise ValueError("the budget is too small")
        cdef size_t share = budget // count_parts(width, joints, drop_missing)
        self.budget, self.part_bytes = budget, min(share, <size_t>LARGEST_PART) - BOOKKEEPING
        self.speculation, self.takes_fractions = share // 16, False
        self.defers, self.is_frugal = budget >= SMALLEST_TO_DEFER, budget < SMALLEST_TO_DEFER
        self.sketches = (None,) * self.variable_count
        resize(&self.printed, width, 1)

    def __dealloc__(self):
        release(&self.printed)
        release(&self.scratch)

    def update(self, columns, weights=None, times=None):
        cdef tuple batch = tuple(columns)
        cdef Py_ssize_t done = 0, length = len(batch[0])
        if self.busy:
            begin_change(self)
        try:
            while True:
                stop = min(length, done + self.speculation)
                self.rows_counted = 0
                try:
                    if stop - done == length:
                        return ExactStore.update(self, batch, weights)
                    piece = [column.slice(done, stop) for column in batch]
                    ExactStore.update(self, piece, None if weights is None else weights[done:stop])
                except MemoryError:
                    if not self.give_way(1):
                        raise
                finally:
                    done += self.rows_counted
                if done == length:
                    return
        except BaseException:
            self.enforce()  # the values of rows that were not counted may be in the dictionaries
            raise
        finally:
            self.rows_counted, self.batch, self.exact_batch, self.unchecked_rows = done, None, None, 0
            release(&self.scratch)

    cdef int add_slice(self, tuple columns, Py_ssize_t start, Rows* rows) except -1 nogil:
        cdef Py_ssize_t column
        cdef Fingerprints hashed
        cdef Key first
        cdef bint is_news = False
        if not self.sketch_count:
            Deferring.add_slice(self, columns, start, rows)
            return self.finish_rows(NULL, None, 0, NULL, rows.count)
        rows.count = min(rows.count, SKETCHED_ROWS)
        self.prepare(&hashed, rows.count, rows.weights)
        for column in range(self.width):
            if (<char*>self.printed.data)[column]:
                if fingerprint_column(
                    <Column>item_at(columns, column), start, rows.count,
                    hashed.fingerprints + column * hashed.stride, &first,
                ):
                    is_news |= self.note_local(column)
                self.note(column, first, (<Column>item_at(columns, column)).spellings)
        if is_news:
            self.mark_local()
        if self.exact_part is not None:
            if self.batch is not columns:
                self.select_exact(columns)
            self.exact_part.add_slice(self.exact_batch, start, rows)
        return self.finish_rows(&hashed, columns, start, NULL, rows.count)

    cdef int add_row(
        self, const Key* keys, const int* spellings, Weights weight, const int64_t* time
    ) except -1:
        if self.sketch_count:
            return self.add_sketched_row(keys, spellings, weight)
        ExactStore.add_row(self, keys, spellings, weight, time)
        cdef Py_ssize_t column
        self.unchecked_rows -= 1
        for column in range(self.width):
            if tag_of(keys[column]) == OBJECT or length_of(keys[column]) > LONG_VALUE:
                self.unchecked_rows = 0
        if self.unchecked_rows <= 0:
            self.finish_rows(NULL, None, 0, NULL, 0)
            # So few rows cannot make a table eight times as large, plus a megabyte.
            if self.foreseen() + (self.variable_count << 17) < self.budget // 8:
                self.unchecked_rows = UNCHECKED_ROWS
        return 0

    cdef int add_sketched_row(self, const Key* keys, const int* spellings, Weights weight) except -1:
        cdef Fingerprints hashed
        self.prepare(&hashed, 1, weight)
        cdef Key* exact_keys = <Key*>(hashed.fingerprints + self.variable_count)
        cdef int* exact_spellings = <int*>(exact_keys + self.width)
        cdef Py_ssize_t column, kept = 0
        cdef bint is_news = False
        for column in range(self.width):
            if (<char*>self.printed.data)[column]:
                if fingerprint_keys(keys + column, 1, hashed.fingerprints + column):
                    is_news |= self.note_local(column)
                self.note(column, keys[column], spellings[column])
            exact_keys[kept], exact_spellings[kept] = keys[column], spellings[column]
            kept += not self.is_sketch(column)
        if is_news:
            self.mark_local()
        if kept:
            self.exact_part.add_row(exact_keys, exact_spellings, weight, NULL)
        return self.finish_rows(&hashed, None, 0, keys, 0)

    cdef inline bint is_sketch(self, Py_ssize_t variable) noexcept nogil:
        return item_at(self.sketches, variable) != <void*>None

    cdef inline int prepare(self, Fingerprints* hashed, Py_ssize_t count, Weights weights) except -1 nogil:
        reserve(&self.scratch, self.variable_count * count + 3 * self.width, 8)  # and a row of keys
        hashed[0] = Fingerprints(<uint64_t*>self.scratch.data, count, count, weights.integers)
        return 0

    cdef inline int note(self, Py_ssize_t column, Key key, int spellings) except -1 nogil:
        if self.is_sketch(column):
            note_kind(<Dictionary>item_at(self.dictionaries, column), key, spellings)
        return 0

    cdef inline bint note_local(self, Py_ssize_t column) noexcept nogil:
        cdef bint is_news = (<char*>self.printed.data)[column] != LOCAL
        (<char*>self.printed.data)[column] = LOCAL
        return is_news

    cdef int mark_local(self) except -1 with gil:
        cdef Py_ssize_t column
        for variable, sketch in enumerate(self.sketches):
            for column in self.members_of(variable) if sketch is not None else ():
                sketch.is_local |= (<char*>self.printed.data)[column] == LOCAL
        return 0

    cdef int select_exact(self, tuple columns) except -1 with gil:
        self.exact_batch = tuple([column for column, sketch in zip(columns, self.sketches) if sketch is None])
        self.batch = columns
        return 0

    cdef int finish_rows(
        self, const Fingerprints* hashed, tuple columns, Py_ssize_t start, const Key* keys, Py_ssize_t counted
    ) except -1 nogil:
        """Give the sketches the rows that the exact variables have, and keep to the budget."""
        cdef Py_ssize_t variable
        for variable in range(self.variable_count if hashed else 0):
            if self.is_sketch(variable):
                (<Sketch>item_at(self.sketches, variable)).add(hashed)
        if hashed:
            self.integer_total += weight_of(NULL, hashed.weights, hashed.count)
        self.rows_counted += counted  # should the rest fail, these rows are in all the same
        for variable in range(self.variable_count if hashed else 0):
            if self.is_sketch(variable):
                (<Sketch>item_at(self.sketches, variable)).follow(hashed, columns, start, keys)
        if self.foreseen() > self.budget:
            with gil:
                self.enforce()
        self.rows_counted -= counted
        return 0

    cdef size_t footprint(self) noexcept nogil:
        cdef Py_ssize_t variable
        cdef size_t size = Deferring.footprint(self)
        for variable in range(self.variable_count if self.sketch_count else 0):
            if self.is_sketch(variable):
                size += (<Sketch>item_at(self.sketches, variable)).footprint()
        return size

    cdef size_t room(self) noexcept nogil:
        return self.budget - min(self.budget, self.footprint())

    cdef inline size_t foreseen(self) noexcept nogil:
        """The most that the footprint may be once a read has emptied the backlogs."""
        if self.deferrals is None:
            return self.footprint()
        return 2 * self.footprint() + CAUGHT_UP_BYTES * self.waiting()

    cdef int stop_deferring(self) except -1:
        """Sketches, and the true size of each variable, come from the cells alone."""
        cdef bint busy = self.busy
        self.busy = False
        try:
            self.catch_up()
        finally:
            self.busy = busy
        self.defers = False
        return 0

    cdef bint add_known(self, Key key, int spellings) noexcept:
        return not self.sketch_count and Deferring.add_known(self, key, spellings)

    cdef double ready_entropy(self, Py_ssize_t variable) noexcept:
        return -1 if self.sketch_count else Deferring.ready_entropy(self, variable)

    cdef double entropy_of(self, Py_ssize_t variable) except -1:
        return NAN if self.is_sketch(variable) else Deferring.entropy_of(self, variable)

    cdef int check_variable(self, Py_ssize_t variable) except -1:
        ExactStore.check_variable(self, variable)
        if self.is_sketch(variable):
            raise ValueError(f"variable {variable} is a sketch, which has no exact counts")
        return 0

    cdef tuple members_of(self, Py_ssize_t variable):
        return (variable,) if variable < self.width else self.joints[variable - self.width]

    cdef Py_ssize_t excess(self, Py_ssize_t variable) except? -1:
        """How much less memory an exact variable would take as a sketch."""
        cdef Py_ssize_t size = (<CellCounts>self.counts[variable]).footprint()
        if variable < self.width:
            size += (<Dictionary>self.dictionaries[variable]).footprint()
        return size - self.part_bytes * (1 + margin_count(len(self.members_of(variable)), self.drop_missing))

    cdef list largest(self, set besides, Budget other):
        """The exact variables that outgrew their sketches on either side, those that did so most first."""
        sides = [self] if other is None else [self, other]
        excesses = [
            ((<Budget>side).excess(variable), variable)
            for side in sides for variable in range(self.variable_count) if variable not in besides
        ]
        return [variable for excess, variable in sorted(excesses, reverse=True) if excess > 0]

    def sketched(self):
        return {variable for variable, sketch in enumerate(self.sketches) if sketch is not None}

    cdef bint give_way(self, Py_ssize_t needed) except -1:
        """Make sketches of the largest variables, towards freeing so many bytes. Says if there were any."""
        cdef set sketched = self.sketched()
        cdef list largest = self.largest(sketched, None)
        cdef dict joints_of = {}
        for joint, members in enumerate(self.joints, self.width):
            for column in members:
                joints_of.setdefault(column, []).append(joint)
        for variable in largest[: 1 + self.variable_count // ROUNDS]:
            for gone in {variable, *joints_of.get(variable, ())} - sketched:
                needed -= self.excess(gone)
                sketched.add(gone)
            if needed <= 0:
                break
        self.sketch(sketched)
        return len(largest) > 0

    def enforce(self):
        """Turn the largest variables into sketches until everything fits."""
        cdef JointCounts joint
        if self.foreseen() > self.budget:
            self.stop_deferring()
        if self.footprint() > self.budget:
            # A pair that was put together by merges may be hashed, though it fills a smaller grid.
            for joint, members in zip(self.counts[self.width:], self.joints):
                if joint.hashed is not None and joint.size > 1:
                    joint.review_at = 0
                    joint.fit(self.dictionaries[members[0]].size, self.dictionaries[members[1]].size, 0)
        while self.footprint() > self.budget and self.give_way(self.footprint() - self.budget):
            pass

    def sketch(self, variables):
        """Turn these variables into sketches, with the joints of their columns."""
        if not self.sketched().issuperset(variables):
            self.combine(None, self.sketched().union(variables))

    def merge(self, Budget other not None):
        if other is self or any([getattr(other, it) != getattr(self, it) for it in SETTINGS]):
            raise ValueError("only another store of the same variables and budget can be added")
        self.admit(False, other.integer_total, False)
        cdef set sketched = self.sketched() | other.sketched()
        try:
            while True:
                try:
                    return self.combine(other, sketched)
                except MemoryError:
                    if not (largest := self.largest(sketched, other)):
                        raise
                    sketched.add(largest[0])
        finally:
            self.unchecked_rows = 0
            self.enforce()

    cdef object combine(self, Budget other, set sketched):
        """Make these variables sketches, and add another store if given. On an error no count changes."""
        sketched.update([
            joint for joint, members in enumerate(self.joints, self.width) if not sketched.isdisjoint(members)
        ])
        sides = [self] if other is None else [self, other]
        for side in sides if sketched else ():
            (<Budget>side).stop_deferring()
        cdef list sketches = list(self.sketches), counts = list(self.counts)
        cdef list dictionaries = list(self.dictionaries)
        cdef ExactStore blank = ExactStore(self.width, self.joints, self.drop_missing) if sketched else None
        for variable in sketched:
            if other is not None or sketches[variable] is None:
                sketches[variable], counts[variable] = self.summed(variable, sides), blank.counts[variable]
                for side in sides if variable < self.width else ():
                    dictionaries[variable] = blank.dictionaries[variable]
                    note_kinds(dictionaries[variable], side.dictionaries[variable])
        printed = {column for variable in sketched for column in self.members_of(variable)}
        changed = tuple(sketches), tuple(counts), tuple(dictionaries)

        cdef ExactStore ours = exact_part(self, sketched) if sketched else self
        cdef int64_t total = self.integer_total + (0 if other is None else other.integer_total)
        if ours is not None:
            claim_joints(ours)
            try:
                if other is not None:
                    self.add_exact_part(ours, other, sketched)
            except BaseException:
                claim_joints(self if self.exact_part is None else self.exact_part)
                raise
            ours.integer_total = total
        self.sketches, self.counts, self.dictionaries = changed
        self.sketch_count, self.integer_total = len(sketched), total
        for column in printed:
            (<char*>self.printed.data)[<Py_ssize_t>column] = True
        self.exact_part, self.batch = ours if sketched else None, None

    cdef int add_exact_part(self, ExactStore ours, Budget other, set sketched) except -1:
        cdef ExactStore theirs = other
        if sketched or other.integer_total > self.speculation and other.deferrals is None:
            theirs = exact_part(other, sketched)
            theirs.integer_total = min(other.integer_total, self.speculation)  # it is what grids are sized by
        ours.add_store(theirs, 1)
        return 0

    cdef Sketch summed(self, Py_ssize_t variable, list sides):
        cdef Sketch sketch = Sketch(variable, self.members_of(variable), self.drop_missing, self.part_bytes)
        cdef Budget side
        self.last_variable = variable
        for side in sides:
            if side.is_sketch(variable):
                sketch.add_sketch(side.sketches[variable])
            else:
                sketch.add_exact(side)
        return sketch

    def empty_like(self):
        """An empty store that starts with sketches where this one has them."""
        cdef Budget twin = Budget(self.width, self.joints, self.drop_missing, self.budget)
        twin.sketch(self.sketched())
        return twin
