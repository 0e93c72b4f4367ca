"""Counts that decay exponentially.

Old counts are left alone and each new event weighs more, as in Cormode, Shkapenyuk, Srivastava and Xu,
"Forward Decay" (2009). A sweep now and then scales everything back and drops what has faded away.
"""

cimport cython
from libc.math cimport exp2
from libc.stdint cimport int64_t

from ..base.bits cimport item_at
from .cells cimport CellCounts, Weights
from ..values.dictionary cimport GROUP
from .forgetting cimport UNSET, Forgetting, arrival, elapsed
from .store cimport Rows
from ..formulas.terms cimport Compensated, value_of

from ...base.messages import Message, Option


cdef enum:
    SWEEP_EVERY = 8  # half-lives
    SLACK = 256  # values without a count that are not worth tidying away

# A share this small is dropped. A billion of them together would not move an entropy by 1e-9.
cdef double NEGLIGIBLE_SHARE = 2.0 ** -66
cdef double SMALLEST_WEIGHT = 1e-290  # below it, doubles soon lose precision


@cython.final
cdef class Decay(Forgetting):
    """`half_life` is in rows, whatever they weigh, or in nanoseconds. By rows, `now` counts them."""

    cdef double half_life
    cdef public int64_t origin  # the time at which an event weighs 1

    def __init__(self, width, joints, drop_missing, by_time, double half_life):
        Forgetting.__init__(self, width, joints, drop_missing, by_time)
        self.half_life, self.origin = half_life, self.now
        self.make_float()

    cdef inline double half_lives(self, int64_t since) noexcept nogil:
        return <double>elapsed(since, self.now) / self.half_life

    cdef double scale(self) noexcept nogil:
        return exp2(-self.half_lives(self.origin))

    cdef int record(self, Rows* rows) except -1 nogil:
        cdef double weights[GROUP]
        cdef Py_ssize_t row, start = 0
        self.locate(rows)
        for row in range(rows.count):
            if self.by_time:
                arrival(self, rows, row)
            else:
                self.now += 1
            if row - start == GROUP or self.half_lives(self.origin) > SWEEP_EVERY:
                self.apply(rows, start, row - start, Weights(NULL, &weights[0]))
                self.forget()
                start = row
            weights[row - start] = exp2(self.half_lives(self.origin))
            if rows.weights.integers:
                weights[row - start] *= rows.weights.integers[row]
                self.wasted += rows.weights.integers[row] == 0
            elif rows.weights.floats:
                weights[row - start] *= rows.weights.floats[row]
                self.wasted += rows.weights.floats[row] == 0
        self.apply(rows, start, rows.count - start, Weights(NULL, &weights[0]))
        return 0

    cdef void forget(self) noexcept nogil:
        if self.half_lives(self.origin) <= SWEEP_EVERY:
            return
        cdef double factor = self.scale(), total = value_of(self.float_total) * factor
        cdef double floor = max(total * NEGLIGIBLE_SHARE, SMALLEST_WEIGHT)
        cdef Py_ssize_t variable, most = 0, zeroed
        for variable in range(self.variable_count):
            zeroed = (<CellCounts>item_at(self.counts, variable)).fade(factor, floor)
            most = max(most, zeroed)
        self.float_total = Compensated(total if total >= floor else 0, 0)
        self.wasted, self.origin = self.wasted + most, self.now

    cdef int tidy(self) except -1 nogil:
        if self.wasted > SLACK and self.wasted > self.most_entries() // 4:
            with gil:
                self.compact()
            self.wasted = 0
        return 0

    def merge(self, Decay other not None):
        if not self.by_time:
            raise ValueError(
                Message("decay by events does not merge; give ", Option("half_life"), " a span of time")
            )
        if UNSET != self.clock != other.clock != UNSET:
            raise ValueError("one side ran on the wall clock and the other on its events' times")
        self.advance(other.now)
        self.add_store(other, exp2(self.half_lives(self.origin) - self.half_lives(other.origin)))
        if self.clock == UNSET:
            self.clock = other.clock

    def copy_from(self, Decay other not None):
        self.add_store(other, 1)
        self.resume(other.clock, other.now)
        self.origin = other.origin
