"""The parts of a Monitor that run for every event or every value."""

from time import time_ns

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int64_t

from ..columns.column cimport Column
from ..values.dictionary cimport GROUP, Dictionary
from ..base.lock cimport Lock
from ..values.keys cimport Key
from ..times.instants cimport instant

cnp.import_array()

cdef object ONE = 1


cdef class MonitorEvents:
    """Counts an event, and calls on the subclass only when a check or an alert is due."""

    cdef readonly Lock _lock
    cdef object count
    cdef readonly bint _by_time
    cdef readonly bint _by_weight  # a row of weight w is w events
    cdef public object _position  # an int, which weights may take past 64 bits
    cdef public object _due  # the position, or the time, of the next check
    cdef readonly list _outbox

    def __init__(self, count, Lock lock not None, bint by_time, bint by_weight):
        self.count, self._lock, self._by_time, self._by_weight = count, lock, by_time, by_weight
        self._position, self._outbox = 0, []

    def add(self, x, weight=ONE, time=None):
        """Count one event, as the profile's or histogram's `add` does, and run any check that is due."""
        (<Lock?>self._lock).enter()
        try:
            if self._by_time:
                now = time_ns() if time is None else instant(time)
                if now > self._due:
                    self._check_before(now, time is not None)
            self.count(x, weight, time)
            self._position += int(weight) if self._by_weight and weight is not ONE else ONE
            if not self._by_time and self._position >= self._due:
                self._check_here(None if time is None else instant(time))
        finally:
            self._lock.leave()
        if self._outbox:
            self._deliver()


def look_up(Column column not None, Dictionary dictionary not None):
    """Each row's id in the dictionary, or -1. Unlike Column.encode, it leaves the dictionary as it is."""
    cdef Key scratch[GROUP]
    cdef const Key* keys
    cdef Py_ssize_t index, count, start = 0
    cdef cnp.ndarray result = np.empty(column.length, np.int64)
    cdef int64_t* ids = <int64_t*>cnp.PyArray_DATA(result)
    while start < column.length:
        count = min(GROUP, column.length - start)
        keys = column.keys(start, count, scratch)
        for index in range(count):
            ids[start + index] = dictionary.find(keys[index])
        start += count
    return result
