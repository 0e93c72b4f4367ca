from libc.stdint cimport int64_t, uint64_t

from .store cimport Rows
from .exact cimport ExactStore


cpdef enum Clock:
    UNSET  # no event has come yet
    EVENT_TIMES
    WALL


# What windows and decay share: a clock that never runs backwards.
cdef class Forgetting(ExactStore):
    cdef readonly bint by_time  # otherwise it goes by events, and times are ignored
    cdef readonly Clock clock
    cdef readonly int64_t now  # nanoseconds, the least int64 before the first time

    # Lets go of what the clock has passed. It cannot fail.
    cdef void forget(self) noexcept nogil


cdef inline int64_t arrival(Forgetting store, const Rows* rows, Py_ssize_t row) noexcept nogil:
    """Move the clock to a row's time. A late row arrives now."""
    if rows.times:
        store.now = max(store.now, rows.times[row])
    return store.now


cdef inline uint64_t elapsed(int64_t since, int64_t until) noexcept nogil:
    return <uint64_t>until - <uint64_t>since
