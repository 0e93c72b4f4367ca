"""Counting by partitions, for variables with too many values to stay in cache."""

import os
import threading
from functools import partial

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..values.arena cimport Arena
from ..base.bits cimport fold, likely, prefetch
from .cells cimport Summary, add_summary, include_counts
from ..base.memory cimport Buffer, release, reserve, resize
from ..base.signals cimport obey_ctrl_c

from ...base.threads import available_cores, run_together


cdef enum:
    FIRST_REVIEW = 1 << 20
    REPEATS_KEPT = 8  # entries for each distinct word, beyond which they are merged to save memory
    WORDS_PER_RUN = 16  # what a run, however short, is reckoned to cost
    ENTRIES_PER_THREAD = 1 << 18
    FIRST_SHIFT = 51

cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15
cdef uint64_t seed = int.from_bytes(os.urandom(8))


cdef inline size_t part_of(uint64_t word) noexcept nogil:
    # Not seeded, so that values come out in the same order in every run. One overfull part is only slower.
    return (word ^ word >> 29) * GOLDEN_RATIO >> 56


cdef inline Py_ssize_t words_held(Backlog backlog) noexcept nogil:
    """The entries and the list of runs, which is the larger after many small merges."""
    return backlog.entries + backlog.run_count * WORDS_PER_RUN


cdef void release_counter(Counter* counter) noexcept nogil:
    release(&counter.slots)
    release(&counter.words)
    release(&counter.counts)


cdef inline Py_ssize_t count_run(
    Counter* counter, const uint64_t* source, const int64_t* weights, Py_ssize_t length, Py_ssize_t distinct,
    size_t upcoming
) noexcept nogil:
    """New and known words take the same path, since which comes next cannot be predicted."""
    cdef uint32_t* slots = <uint32_t*>counter.slots.data
    cdef uint64_t* words = <uint64_t*>counter.words.data
    cdef int64_t* counts = <int64_t*>counter.counts.data
    cdef uint64_t word, salt = seed, multiplier = GOLDEN_RATIO
    cdef size_t at, found, is_new, spare = distinct + 1
    cdef int shift = counter.shift
    cdef Py_ssize_t row
    for row in range(length):
        prefetch(<void*>(upcoming + 8 * row))  # the next run is far from this one
        word = words[spare] = source[row]
        at = fold(word ^ salt, multiplier) * multiplier >> shift
        while True:
            is_new = slots[at] == 0
            found = slots[at] | spare & -is_new
            if likely(words[found] == word):
                break
            at = (at + 1) & (<uint64_t>-1 >> shift)
        slots[at] = found
        counts[found] += weights[row] if weights else 1
        spare += is_new
    return spare - 1


cdef bint is_set(event) except -1 with gil:
    return event.is_set()


cdef class Share:
    """Some parts' summary, worked out by one thread."""

    cdef Summary summary

    def work(self, Backlog backlog, Py_ssize_t first, Py_ssize_t step, bint complete_pairs, stop):
        cdef Counter counter
        cdef Py_ssize_t at, distinct, unchecked = 0
        cdef uint64_t word
        memset(&counter, 0, sizeof(counter))
        try:
            with nogil:
                while first < PARTS:
                    distinct = backlog.count_part(first, &counter)
                    for at in range(1, distinct + 1 if complete_pairs else 0):
                        word = (<uint64_t*>counter.words.data)[at]
                        (<int64_t*>counter.counts.data)[at] *= <uint32_t>word != 0 and word >> 32 != 0
                    include_counts(&self.summary, <int64_t*>counter.counts.data + 1, distinct)
                    first += step
                    if obey_ctrl_c(&unchecked, backlog.entries // PARTS) and is_set(stop):
                        break
        finally:
            release_counter(&counter)


@cython.final
cdef class Backlog:
    def __cinit__(self):
        self.arena, self.shared_arenas, self.review_at = Arena(), [], FIRST_REVIEW

    def __dealloc__(self):
        release(&self.staged)
        release(&self.runs)

    cdef uint64_t* room(self, Py_ssize_t count) except NULL nogil:
        reserve(&self.staged, STAGED_WORDS, 8)
        if self.staged_count + count > STAGED_WORDS:
            self.seal()
            if words_held(self) >= self.review_at:
                merge_repeats(self)
        return <uint64_t*>self.staged.data + self.staged_count

    cdef void commit(self, Py_ssize_t count) noexcept nogil:
        self.staged_count += count

    cdef int seal(self) except -1 nogil:
        self.add(<uint64_t*>self.staged.data, NULL, self.staged_count)
        self.staged_count = 0
        return 0

    cdef int add(self, const uint64_t* words, const int64_t* counts, Py_ssize_t count) except -1 nogil:
        if not count:
            return 0
        reserve(&self.runs, self.run_count + PARTS, sizeof(Run))
        cdef uint64_t* parted = <uint64_t*>self.arena.take(16 * count if counts else 8 * count)
        cdef int64_t* parted_counts = <int64_t*>parted + count
        cdef Run* runs = <Run*>self.runs.data + self.run_count
        cdef uint32_t places[PARTS]
        cdef Py_ssize_t row, part, start = 0
        memset(places, 0, sizeof(places))
        for row in range(count):
            places[part_of(words[row])] += 1
        for part in range(PARTS):
            runs[part].words, runs[part].length = parted + start, places[part]
            runs[part].counts = parted_counts + start if counts else NULL
            places[part], start = start, start + places[part]
        for row in range(count):
            part = part_of(words[row])
            parted[places[part]] = words[row]
            if counts:
                parted_counts[places[part]] = counts[row]
            places[part] += 1
        self.run_count += PARTS
        self.entries += count
        return 0

    cdef int prepare_to_share(self, Backlog other) except -1:
        other.seal()
        if words_held(other) >= other.review_at:
            merge_repeats(other)
        if words_held(self) >= self.review_at:
            merge_repeats(self)
        reserve(&self.runs, self.run_count + other.run_count, sizeof(Run))
        if other.arena.nbytes:  # What the other takes in later must not be kept alive from here.
            other.shared_arenas.append(other.arena)
            other.shared_bytes, other.arena = other.shared_bytes + other.arena.nbytes, Arena()
        self.shared_arenas += other.shared_arenas
        self.shared_bytes += other.shared_bytes
        return 0

    cdef void share(self, Backlog other) noexcept nogil:
        if other.run_count:
            memcpy(<Run*>self.runs.data + self.run_count, other.runs.data, other.run_count * sizeof(Run))
        self.run_count += other.run_count
        self.entries += other.entries

    cdef Backlog duplicate(self):
        cdef Backlog twin = Backlog()
        reserve(&twin.runs, self.run_count, sizeof(Run))
        twin.share(self)
        twin.shared_arenas = [*self.shared_arenas, self.arena]
        twin.shared_bytes = self.shared_bytes + self.arena.nbytes
        twin.add(<uint64_t*>self.staged.data, NULL, self.staged_count)
        return twin

    cdef Backlog translated(self, const void* first_ids, const void* second_ids):
        cdef Backlog result = Backlog()
        cdef Buffer pending = Buffer(NULL, NULL, 0)
        if words_held(self) >= self.review_at:
            merge_repeats(self)
        try:
            with nogil:
                self.seal()
                resize(&pending, 2 * STAGED_WORDS, 8)
                translate_runs(self, <uint32_t*>first_ids, <uint32_t*>second_ids, False, result, &pending)
                translate_runs(self, <uint32_t*>first_ids, <uint32_t*>second_ids, True, result, &pending)
        finally:
            release(&pending)
        return result

    cdef Py_ssize_t count_part(self, Py_ssize_t part, Counter* counter) except -1 nogil:
        cdef Py_ssize_t at = part, done = 0, distinct = 0, step, capacity = 0
        cdef size_t upcoming
        cdef Run run
        if not counter.shift:
            counter.shift = FIRST_SHIFT
        while True:
            if not capacity:
                capacity = <Py_ssize_t>1 << (64 - counter.shift - 2)  # a sparse table mispredicts little
                reserve(&counter.slots, 4 * capacity, 4)
                reserve(&counter.words, capacity + 2, 8)
                reserve(&counter.counts, capacity + 2, 8)
                memset(counter.slots.data, 0, 16 * capacity)
                memset(counter.counts.data, 0, 8 * (capacity + 2))
            if at >= self.run_count:
                return distinct
            run = (<Run*>self.runs.data)[at]
            upcoming = <size_t>(<Run*>self.runs.data)[min(at + PARTS, self.run_count - 1)].words
            step = min(run.length - done, capacity - distinct)
            if run.counts:
                distinct = count_run(counter, run.words + done, run.counts + done, step, distinct, upcoming)
            else:
                distinct = count_run(counter, run.words + done, NULL, step, distinct, upcoming)
            done += step
            if done == run.length:
                at, done = at + PARTS, 0
            elif 8 * distinct > 7 * capacity:  # Start again. Parts are alike, so later ones will fit.
                counter.shift -= 1
                at, done, distinct, capacity = part, 0, 0, 0

    cdef void forget_part(self, Py_ssize_t part) noexcept nogil:
        while part < self.run_count:
            self.entries -= (<Run*>self.runs.data)[part].length
            (<Run*>self.runs.data)[part].length = 0
            part += PARTS

    cdef int summarize(self, Summary* summary, bint complete_pairs) except -1:
        cdef Share share
        self.seal()
        shares = [Share() for _ in range(max(1, min(available_cores(), self.entries // ENTRIES_PER_THREAD)))]
        step, stop = len(shares), threading.Event()
        tasks = [partial(it.work, self, first, step, complete_pairs, stop) for first, it in enumerate(shares)]
        run_together(tasks, stop)
        for share in shares:
            add_summary(summary, &share.summary)
        return 0

    cdef size_t footprint(self) noexcept nogil:
        return self.staged.size + self.runs.size + self.arena.nbytes + self.shared_bytes


cdef int translate_runs(
    Backlog source, const uint32_t* first_ids, const uint32_t* second_ids, bint counted, Backlog into,
    Buffer* pending
) except -1 nogil:
    """Translate either the runs that have counts, or those that have none."""
    cdef uint64_t* words = <uint64_t*>pending.data
    cdef int64_t* counts = <int64_t*>words + STAGED_WORDS if counted else NULL
    cdef Py_ssize_t at, row, count = 0
    cdef uint64_t word
    cdef Run run
    for at in range(source.run_count):
        run = (<Run*>source.runs.data)[at]
        for row in range(run.length if counted == (run.counts != NULL) else 0):
            word = run.words[row]
            words[count] = first_ids[<uint32_t>word] | <uint64_t>second_ids[word >> 32] << 32
            if counted:
                counts[count] = run.counts[row]
            count += 1
            if count == STAGED_WORDS:
                into.add(words, counts, count)
                count = 0
    return into.add(words, counts, count)


cdef int merge_repeats(Backlog self) except -1 with gil:
    """Replace the runs by counts if that saves much, so that memory follows the distinct words."""
    cdef Backlog merged = Backlog()
    cdef Counter counter
    cdef Py_ssize_t estimate
    memset(&counter, 0, sizeof(counter))
    try:
        with nogil:
            estimate = PARTS * self.count_part(0, &counter)
            if words_held(self) > REPEATS_KEPT * estimate:
                copy_counted(self, merged, &counter)
    finally:
        release_counter(&counter)
    if merged.run_count:
        self.runs, merged.runs = merged.runs, self.runs
        self.run_count, self.entries, self.arena = merged.run_count, merged.entries, merged.arena
        self.shared_arenas, self.shared_bytes = [], 0
    self.review_at = max(words_held(self) * 3 // 2, FIRST_REVIEW + REPEATS_KEPT * estimate)
    return 0


cdef int copy_counted(Backlog source, Backlog into, Counter* counter) except -1 nogil:
    cdef Py_ssize_t part, distinct
    cdef uint64_t* words
    resize(&into.runs, PARTS, sizeof(Run))
    for part in range(PARTS):
        distinct = source.count_part(part, counter)
        words = <uint64_t*>into.arena.take(16 * distinct)
        memcpy(words, <uint64_t*>counter.words.data + 1, 8 * distinct)
        memcpy(words + distinct, <int64_t*>counter.counts.data + 1, 8 * distinct)
        (<Run*>into.runs.data)[part] = Run(words, <int64_t*>words + distinct, distinct)
        into.entries += distinct
    into.run_count = PARTS
    return 0
