"""The clock of windows and decay."""

import time

from libc.stdint cimport INT64_MIN, int64_t

from ..base.bits cimport item_at
from .cells cimport CellCounts, entropy_if_ready
from .store cimport begin_change
from .exact cimport ExactStore


cdef class Forgetting(ExactStore):
    def __init__(self, width, joints, drop_missing, bint by_time):
        ExactStore.__init__(self, width, joints, drop_missing)
        self.by_time, self.clock, self.now = by_time, UNSET, INT64_MIN

    cdef int admit(self, bint is_float, double weight, bint has_times) except -1:
        ExactStore.admit(self, is_float, weight, has_times)
        if not self.by_time:
            return 0
        if self.clock == WALL and has_times:
            raise ValueError(
                "earlier events had no time and were given the wall clock's, so these cannot bring their "
                "own: give every event a time, or none"
            )
        if self.clock == EVENT_TIMES and not has_times:
            raise ValueError("earlier events brought their own times, so these need time= or times= too")
        self.clock = EVENT_TIMES if has_times else WALL
        if not has_times:
            self.now = max(self.now, <int64_t>time.time_ns())
        return 0

    cdef int settle(self) except -1:
        if self.clock == WALL and not self.busy:
            self.advance(time.time_ns())
        return 0

    cdef double ready_entropy(self, Py_ssize_t variable) noexcept:
        return -1 if self.clock == WALL else entropy_if_ready(<CellCounts>item_at(self.counts, variable))

    cdef void forget(self) noexcept nogil:
        pass

    def advance(self, int64_t now):
        """Move the clock forward to this time."""
        begin_change(self)
        try:
            self.now = max(self.now, now)
            self.forget()
            self.tidy()
        finally:
            self.busy = False

    def resume(self, Clock clock, int64_t now):
        """Set the clock as another store, or a saved one, had it."""
        self.clock, self.now = clock, now
