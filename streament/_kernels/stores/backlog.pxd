cimport cython
from libc.stdint cimport int64_t, uint64_t

from ..values.arena cimport Arena
from .cells cimport Summary
from ..base.memory cimport Buffer


cdef enum:
    PARTS = 256
    STAGED_WORDS = 65_000  # four runs of these fill a huge page

# Words that all fall in one part, with their counts or, for NULL, once each.
cdef struct Run:
    const uint64_t* words
    const int64_t* counts
    Py_ssize_t length

# Scratch for counting one part. Distinct words stand in order of arrival, from position 1.
cdef struct Counter:
    Buffer slots  # of uint32
    Buffer words
    Buffer counts
    int shift


# 64-bit words that are yet to be counted. In a large hash table nearly every row misses the cache. Here
# rows are only sorted into parts, each small enough to be counted in cache when the counts are wanted.
@cython.final
cdef class Backlog:
    cdef Buffer staged  # the newest words, not yet in parts
    cdef Py_ssize_t staged_count
    cdef Buffer runs  # of Run, PARTS at a time. Their words never change, so backlogs may share them.
    cdef Py_ssize_t run_count
    cdef Arena arena
    cdef list shared_arenas
    cdef size_t shared_bytes
    cdef Py_ssize_t entries  # in runs
    cdef Py_ssize_t review_at  # the entries at which repeats are next looked for

    # Where to write at most STAGED_WORDS more words, which count once they are committed.
    cdef uint64_t* room(self, Py_ssize_t count) except NULL nogil
    cdef void commit(self, Py_ssize_t count) noexcept nogil
    # Adds at most STAGED_WORDS words to the runs, with their counts unless that is NULL.
    cdef int add(self, const uint64_t* words, const int64_t* counts, Py_ssize_t count) except -1 nogil
    cdef int seal(self) except -1 nogil
    # Sharing has two steps, so that several backlogs can grow together or not at all.
    cdef int prepare_to_share(self, Backlog other) except -1
    cdef void share(self, Backlog other) noexcept nogil
    # A backlog of the same words, made without changing this one.
    cdef Backlog duplicate(self)
    # A sealed backlog of pairs of ids, with each id translated.
    cdef Backlog translated(self, const void* first_ids, const void* second_ids)
    # Counts one part of a sealed backlog, and returns how many distinct words it has.
    cdef Py_ssize_t count_part(self, Py_ssize_t part, Counter* counter) except -1 nogil
    cdef void forget_part(self, Py_ssize_t part) noexcept nogil
    # With complete_pairs, words with a zero half are left out.
    cdef int summarize(self, Summary* summary, bint complete_pairs) except -1
    cdef size_t footprint(self) noexcept nogil


cdef void release_counter(Counter* counter) noexcept nogil
