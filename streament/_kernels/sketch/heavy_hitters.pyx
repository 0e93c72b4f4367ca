"""The values that a sketch keeps: the heaviest few."""

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memmove, memset

from ..values.arena cimport object_bytes
from ..columns.column cimport Column, KeyColumn
from ..values.keys cimport (
    LONG_TEXT, OBJECT, Key, bytes_of, is_indirect, length_of, long_key, tag_of, text_key
)
from ..base.memory cimport release, resize

cnp.import_array()


cdef enum:
    MOST_HITTERS = 1024
    SLOTS_PER_HITTER = 4


cdef inline Key* keys_at(HeavyHitters self, Py_ssize_t position) noexcept nogil:
    return <Key*>self.keys.data + position * self.arity


cdef inline size_t longest(HeavyHitters self) noexcept nogil:
    return self.text.size // (4 * self.arity)


cdef Py_ssize_t size_of_object(Key key) except -1 with gil:
    return object_bytes(<object><void*><size_t>key.low)


cdef Py_ssize_t room_needed(HeavyHitters self, Key key) except -1 nogil:
    if not is_indirect(key):
        return 0
    return min(longest(self), <size_t>size_of_object(key) if tag_of(key) == OBJECT else length_of(key))


cdef Key kept_text(HeavyHitters self, Key key) noexcept nogil:
    """A copy of a long value. One that is too long is cut, and ends in an ellipsis."""
    cdef uint8_t* copy = <uint8_t*>self.text.data + self.text_used
    cdef size_t length = min(length_of(key), longest(self))
    memmove(copy, bytes_of(&key), length)
    if length < length_of(key):
        length -= 3
        while tag_of(key) == LONG_TEXT and length > 16 and copy[length] & 0xC0 == 0x80:
            length -= 1
        memcpy(copy + length, <const char*>b"\xe2\x80\xa6", 3)
        length += 3
    self.text_used += length
    return long_key(tag_of(key), copy, length)


cdef int keep_object(HeavyHitters self, Key* key) except -1 with gil:
    value = <object><void*><size_t>key.low
    if object_bytes(value) <= longest(self):
        Py_INCREF(value)
        return 0
    cdef bytes name = f"<a large {type(value).__name__}>".encode()
    key[0] = text_key(name, len(name))
    if is_indirect(key[0]):
        key[0] = kept_text(self, key[0])
    return 0


cdef void drop_object(Key key) noexcept with gil:
    Py_DECREF(<object><void*><size_t>key.low)


cdef void drop_keys(const Key* keys, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        if tag_of(keys[index]) == OBJECT:
            drop_object(keys[index])


cdef Py_ssize_t count_above(HeavyHitters self, int64_t score) noexcept nogil:
    cdef Py_ssize_t position, count = 0
    for position in range(self.size):
        count += (<HeavyHitter*>self.entries.data)[position].score > score
    return count


cdef int64_t median_score(HeavyHitters self) noexcept nogil:
    cdef int64_t low = -1, high = 0, middle
    while count_above(self, high) > self.size // 2:
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = low + (high - low) // 2
        low, high = (middle, high) if count_above(self, middle) > self.size // 2 else (low, middle)
    return high


cdef void prune(HeavyHitters self) noexcept nogil:
    """Keep the half with the higher scores."""
    cdef HeavyHitter* entries = <HeavyHitter*>self.entries.data
    cdef size_t* charges = <size_t*>self.charges.data
    cdef int64_t median = median_score(self)
    cdef Py_ssize_t position, part, kept = 0, ties = self.size // 2 - count_above(self, median)
    cdef Key key
    memset(self.slots.data, 0, self.slots.size)
    self.text_used = self.charged = 0
    for position in range(self.size):
        ties -= entries[position].score == median
        if entries[position].score < median or entries[position].score == median and ties < 0:
            drop_keys(keys_at(self, position), self.arity)
            continue
        entries[kept], charges[kept] = entries[position], charges[position]
        entries[kept].score -= median
        self.charged += charges[kept]
        for part in range(self.arity):
            key = keys_at(self, position)[part]
            if is_indirect(key) and tag_of(key) != OBJECT:
                key = kept_text(self, key)
            keys_at(self, kept)[part] = key
        kept += 1
        slot_of(self, entries[kept - 1].fingerprint)[0] = kept
    self.size = kept


@cython.final
cdef class HeavyHitterColumn(Column):
    cdef HeavyHitters heavy_hitters
    cdef Py_ssize_t part

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        cdef Py_ssize_t row
        for row in range(count):
            scratch[row] = keys_at(self.heavy_hitters, start + row)[self.part]
        return scratch


@cython.final
cdef class HeavyHitters:
    def __cinit__(self, Py_ssize_t arity, size_t most_bytes):
        cdef size_t entry_bytes = (
            sizeof(HeavyHitter) + sizeof(size_t) + arity * sizeof(Key) + 2 * SLOTS_PER_HITTER
        )
        if arity < 1 or most_bytes < <size_t>512 * arity:
            raise ValueError(f"heavy_hitters cannot take {most_bytes} bytes")
        self.arity, self.capacity = arity, MOST_HITTERS
        while 2 * self.capacity * entry_bytes > most_bytes:
            self.capacity //= 2
        resize(&self.entries, self.capacity, sizeof(HeavyHitter))
        resize(&self.charges, self.capacity, sizeof(size_t))
        resize(&self.keys, self.capacity * arity, sizeof(Key))
        resize(&self.slots, self.capacity * SLOTS_PER_HITTER, 2)
        # The other half of what is left is for objects.
        resize(&self.text, (most_bytes - self.capacity * entry_bytes) // 2, 1)

    def __dealloc__(self):
        drop_keys(keys_at(self, 0), self.size * self.arity)
        release(&self.entries)
        release(&self.charges)
        release(&self.keys)
        release(&self.slots)
        release(&self.text)

    cdef int insert(self, HeavyHitter hitter, const Key* keys) except -1 nogil:
        cdef Py_ssize_t part
        cdef size_t charge = 0
        for part in range(self.arity):
            charge += room_needed(self, keys[part])
        while self.size == self.capacity or self.charged + charge > self.text.size:
            prune(self)
        cdef Key* kept = keys_at(self, self.size)
        for part in range(self.arity):
            kept[part] = keys[part]
            if tag_of(keys[part]) == OBJECT:
                keep_object(self, kept + part)
            elif is_indirect(keys[part]):
                kept[part] = kept_text(self, keys[part])
        (<HeavyHitter*>self.entries.data)[self.size], (<size_t*>self.charges.data)[self.size] = hitter, charge
        self.charged += charge
        self.size += 1
        slot_of(self, hitter.fingerprint)[0] = self.size
        return 0

    cdef int add_hitters(self, HeavyHitters other) except -1:
        cdef Py_ssize_t position
        cdef HeavyHitter* entries = <HeavyHitter*>other.entries.data
        # Credits go first, so that no value is pruned on the strength of one side alone.
        strangers = [position for position in range(other.size) if not credit(self, entries[position])]
        for position in strangers:
            self.insert(entries[position], keys_at(other, position))
        return 0

    cdef size_t footprint(self) noexcept nogil:
        cdef size_t tables = self.entries.size + self.charges.size + self.keys.size + self.slots.size
        return tables + self.text.size + (self.charged - min(self.charged, self.text_used))

    def table(self):
        """A row of fingerprint, hits and score for each value."""
        cdef cnp.ndarray table = np.empty((self.size, 3), np.uint64)
        memcpy(cnp.PyArray_DATA(table), self.entries.data, self.size * sizeof(HeavyHitter))
        return table

    def column(self, Py_ssize_t part, int spellings):
        """One part of each value, in the order of table()."""
        cdef HeavyHitterColumn view = HeavyHitterColumn.__new__(HeavyHitterColumn)
        view.heavy_hitters, view.part = self, range(self.arity)[part]
        view.length, view.spellings = self.size, spellings
        return KeyColumn(view)

    def restore(self, table, columns):
        """Add what table() and column() gave."""
        cdef cnp.ndarray rows = np.require(table, np.uint64, ("C", "A")).reshape(-1, 3)
        cdef HeavyHitter* entries = <HeavyHitter*>cnp.PyArray_DATA(rows)
        cdef cnp.ndarray row = np.empty((self.arity, 2), np.uint64)
        cdef Key* keys = <Key*>cnp.PyArray_DATA(row)
        cdef Py_ssize_t position, part
        if [len(column) for column in columns] != [len(rows)] * self.arity:
            raise ValueError("each hitter needs one value from each column")
        for position in range(len(rows)):
            for part in range(self.arity):
                keys[part] = (<KeyColumn?>columns[part]).keys(position, 1, keys + part)[0]
            if not credit(self, entries[position]):
                self.insert(entries[position], keys)
