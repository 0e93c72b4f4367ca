"""Counts of ids in each bucket of time.

A hash table of (bucket, id) would miss the cache on most rows. Here each row is appended to its bucket's
log, and a long log is folded into counts through one dense array that all buckets share.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from ..base.bits cimport likely
from .cells cimport Summary, include_counts, integer_entropy
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport INTEGER, Key, missing_key, scalar_key
from ..base.memory cimport Buffer, release, reserve, resize

cnp.import_array()


cdef enum:
    FIRST_LOG = 16
    LOG_PER_VALUE = 4  # a log this many times as long as its bucket's counts is worth folding
    SHORTEST_FOLDED = 4096

cdef struct Bucket:
    uint32_t* next  # the free part of the log
    uint32_t* end

cdef struct Contents:
    Buffer log  # of uint32
    Buffer ids, counts  # what has been folded: uint32 and int64


cdef inline cnp.ndarray as_array(values, int dtype):
    return cnp.PyArray_FROM_OTF(values, dtype, cnp.NPY_ARRAY_IN_ARRAY)


def bucket_numbers(cnp.ndarray times not None, int64_t span, int64_t origin):
    """Each time's bucket, with the lowest and the highest. Bucket 0 starts at origin, which is below span."""
    times = as_array(times, cnp.NPY_INT64)
    cdef Py_ssize_t row, rows = times.size
    cdef cnp.ndarray result = np.empty(rows, np.int64)
    cdef const int64_t* source = <int64_t*>cnp.PyArray_DATA(times)
    cdef int64_t* numbers = <int64_t*>cnp.PyArray_DATA(result)
    cdef int64_t number = 0, start = origin, low = 0, high = 0, past
    if not (0 <= origin < span and span >= 1000):
        raise ValueError("the span must be a microsecond or more, and hold the origin")
    cdef double reciprocal = 1.0 / span
    with nogil:
        for row in range(rows):
            if <uint64_t>source[row] - <uint64_t>start >= <uint64_t>span:
                number = <int64_t>((<double>source[row] - origin) * reciprocal)  # off by a few at most
                past = <uint64_t>source[row] - <uint64_t>number * span - origin
                while past < 0:
                    number, past = number - 1, past + span
                while past >= span:
                    number, past = number + 1, past - span
                start = <uint64_t>source[row] - <uint64_t>past
            numbers[row] = number
            low, high = (min(low, number), max(high, number)) if row else (number, number)
    return result, low, high


@cython.final
cdef class BucketCounts:
    cdef Buffer buckets, contents  # by number, from first
    cdef int64_t first
    cdef Py_ssize_t span, values
    cdef Buffer dense, touched  # scratch: int64 counts by id, and the ids whose count is not 0
    cdef Py_ssize_t distinct
    cdef list absorbed  # of (BucketCounts, the id here of each id there)

    def __cinit__(self):
        self.absorbed = []

    def __dealloc__(self):
        cdef Contents* contents = <Contents*>self.contents.data
        cdef Py_ssize_t index
        for index in range(self.span):
            release(&contents[index].log)
            release(&contents[index].ids)
            release(&contents[index].counts)
        release(&self.buckets)
        release(&self.contents)
        release(&self.dense)
        release(&self.touched)

    cdef int fit_values(self, Py_ssize_t values) except -1 nogil:
        reserve(&self.dense, values, 8)
        reserve(&self.touched, values + 1, 4)
        self.values = max(self.values, values)
        return 0

    cdef int cover(self, int64_t low, int64_t high) except -1 nogil:
        if not self.span:
            self.first = low
        cdef Py_ssize_t before = max(self.first - low, self.span // 2) if low < self.first else 0
        cdef Py_ssize_t span = before + max(self.span, high - self.first + 1)
        reserve(&self.buckets, span, sizeof(Bucket))
        reserve(&self.contents, span, sizeof(Contents))
        if before:
            shift(<char*>self.buckets.data, self.span * sizeof(Bucket), before * sizeof(Bucket))
            shift(<char*>self.contents.data, self.span * sizeof(Contents), before * sizeof(Contents))
        self.first, self.span = self.first - before, span
        return 0

    def add(self, cnp.ndarray numbers, int64_t low, int64_t high, cnp.ndarray ids, Py_ssize_t values):
        """Count rows, given what bucket_numbers returned and their ids, which are below values."""
        numbers, ids = as_array(numbers, cnp.NPY_INT64), as_array(ids, cnp.NPY_UINT32)
        cdef const int64_t* number = <int64_t*>cnp.PyArray_DATA(numbers)
        cdef const uint32_t* value = <uint32_t*>cnp.PyArray_DATA(ids)
        cdef Py_ssize_t row, rows = min(numbers.size, ids.size)
        cdef Bucket* bucket
        with nogil:
            self.fit_values(values)
            self.cover(low, high)
            for row in range(rows):
                if not likely(low <= number[row] <= high and value[row] < values):
                    with gil:
                        raise IndexError("a row is outside the stated bounds")
                bucket = <Bucket*>self.buckets.data + (number[row] - self.first)
                if not likely(bucket.next != bucket.end):
                    self.make_room(number[row] - self.first)
                bucket.next[0] = value[row]
                bucket.next += 1

    cdef int make_room(self, Py_ssize_t index) except -1 nogil:
        cdef Bucket* bucket = <Bucket*>self.buckets.data + index
        cdef Contents* contents = <Contents*>self.contents.data + index
        cdef size_t length = contents.log.size // 4
        cdef size_t worth_folding = max(LOG_PER_VALUE * (contents.ids.size // 4), <size_t>SHORTEST_FOLDED)
        if length < min(worth_folding, <size_t>max(16 * self.values, 256)):
            resize(&contents.log, max(4 * length, <size_t>FIRST_LOG), 4)
        else:
            self.gather(self, index, NULL)
            resize(&contents.ids, self.distinct, 4)
            resize(&contents.counts, self.distinct, 8)
            self.drain(<uint32_t*>contents.ids.data, <int64_t*>contents.counts.data)
            length = 0
        bucket.next = <uint32_t*>contents.log.data + length
        bucket.end = <uint32_t*>contents.log.data + contents.log.size // 4
        return 0

    cdef void gather(self, BucketCounts source, Py_ssize_t index, const uint32_t* here) noexcept nogil:
        """Add one bucket of source to the scratch counts."""
        if not 0 <= index < source.span:
            return
        cdef Contents* contents = <Contents*>source.contents.data + index
        cdef const uint32_t* ids = <uint32_t*>contents.ids.data
        cdef int64_t* dense = <int64_t*>self.dense.data
        cdef uint32_t* touched = <uint32_t*>self.touched.data
        cdef Py_ssize_t at, distinct = self.distinct
        cdef uint32_t value
        for at in range(<Py_ssize_t>contents.ids.size // 4):
            touched[distinct] = value = here[ids[at]] if here else ids[at]
            distinct += dense[value] == 0
            dense[value] += (<int64_t*>contents.counts.data)[at]
        ids = <uint32_t*>contents.log.data
        for at in range((<Bucket*>source.buckets.data)[index].next - ids):
            touched[distinct] = value = here[ids[at]] if here else ids[at]
            distinct += dense[value] == 0
            dense[value] += 1
        self.distinct = distinct

    cdef void drain(self, uint32_t* ids, int64_t* counts) noexcept nogil:
        cdef int64_t* dense = <int64_t*>self.dense.data
        cdef Py_ssize_t at
        memcpy(ids, self.touched.data, 4 * self.distinct)
        for at in range(self.distinct):
            counts[at], dense[ids[at]] = dense[ids[at]], 0
        self.distinct = 0

    def absorb(self, BucketCounts other not None, ids):
        """Take over other, whose id i is ids[i] here."""
        ids = np.require(ids, np.uint32, ("C", "A"))
        if other is self or len(ids) < other.values:
            raise ValueError("every id of the other counts needs its id here")
        self.fit_values(int(ids.max(initial=0)) + 1)
        self.absorbed += [(other, ids), *[(part, ids[there]) for part, there in other.absorbed]]

    cdef void gather_all(self, int64_t number):
        cdef BucketCounts part
        cdef cnp.ndarray here
        self.gather(self, number - self.first, NULL)
        for part, here in self.absorbed:
            self.gather(part, number - part.first, <uint32_t*>cnp.PyArray_DATA(here))

    def read(self, int64_t number):
        """One bucket's ids, and their counts."""
        self.gather_all(number)
        cdef cnp.ndarray ids = np.empty(self.distinct, np.uint32), counts = np.empty(self.distinct, np.int64)
        self.drain(<uint32_t*>cnp.PyArray_DATA(ids), <int64_t*>cnp.PyArray_DATA(counts))
        return ids, counts

    def summarize(self, numbers, bint drop_missing):
        """For each bucket: all its rows, the ones that count, distinct values, top count and entropy."""
        cdef cnp.ndarray scratch = np.empty(self.values, np.int64)
        cdef int64_t* counts = <int64_t*>cnp.PyArray_DATA(scratch)
        cdef int64_t* dense = <int64_t*>self.dense.data
        cdef const uint32_t* ids = <uint32_t*>self.touched.data
        cdef int64_t top, dropped
        cdef Py_ssize_t at
        cdef Summary summary
        cdef list summaries = []
        for number in numbers:
            self.gather_all(number)
            top = dropped = 0
            if drop_missing and self.distinct:
                dropped, dense[0] = dense[0], 0
            for at in range(self.distinct):
                counts[at], dense[ids[at]] = dense[ids[at]], 0
                top = max(top, counts[at])
            memset(&summary, 0, sizeof(summary))
            include_counts(&summary, counts, self.distinct)
            self.distinct = 0
            bits = integer_entropy(&summary)
            summaries.append((summary.total + dropped, summary.total, summary.distinct, top, bits))
            PyErr_CheckSignals()
        return summaries


cdef inline void shift(char* data, size_t size, size_t by) noexcept nogil:
    memmove(data + by, data, size)
    memset(data, 0, by)


@cython.final
cdef class Pairs:
    """Gives each pair of ids an id of its own. With drop_missing, one that holds id 0 gets id 0."""

    cdef Dictionary known
    cdef bint drop_missing

    def __cinit__(self, bint drop_missing):
        self.known, self.drop_missing = Dictionary(), drop_missing

    @property
    def size(self):
        return self.known.size

    def encode(self, first, second):
        cdef cnp.ndarray left = as_array(first, cnp.NPY_UINT32)
        cdef cnp.ndarray right = as_array(second, cnp.NPY_UINT32)
        cdef Py_ssize_t index, group, start = 0, rows = min(left.size, right.size)
        cdef cnp.ndarray ids = np.empty(rows, np.uint32)
        cdef const uint32_t* a = <uint32_t*>cnp.PyArray_DATA(left)
        cdef const uint32_t* b = <uint32_t*>cnp.PyArray_DATA(right)
        cdef Key keys[GROUP]
        with nogil:
            while start < rows:
                group = min(GROUP, rows - start)
                for index in range(group):
                    keys[index] = scalar_key(INTEGER, <uint64_t>a[start + index] << 32 | b[start + index])
                    if self.drop_missing and not (a[start + index] and b[start + index]):
                        keys[index] = missing_key()
                self.known.intern(keys, group, <uint32_t*>cnp.PyArray_DATA(ids) + start)
                start += group
        return ids

    def members(self):
        """The first and the second id of every pair, by its own id."""
        cdef cnp.ndarray packed = np.empty(self.known.size, np.uint64)
        cdef Py_ssize_t index
        for index in range(self.known.size):
            (<uint64_t*>cnp.PyArray_DATA(packed))[index] = (<Key*>self.known.entries.data)[index].low
        return (packed >> 32).astype(np.uint32), packed.astype(np.uint32)
