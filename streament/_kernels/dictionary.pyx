"""The value dictionary: keys to dense ids."""

import os

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .arena cimport Arena
from .bits cimport likely, load64, prefetch
from .keys cimport (
    INTEGER,
    OBJECT,
    Key,
    hash_key,
    is_indirect,
    length_of,
    missing_key,
    scalar_key,
    tag_of,
)
from .memory cimport Buffer, release, reserve, resize
from .objects cimport key_from_object


cdef enum:
    FIRST_SHIFT = 58
    CACHED_SLOTS = 1 << 14  # up to here the table stays in cache, and prefetching only costs
    MOST_VALUES = 0x7FFFFFFF
    WIDEST_DIRECT = 1 << 22

# Random for each process, so that no input can be prepared to collide.
cdef uint64_t seed_a = int.from_bytes(os.urandom(8))
cdef uint64_t seed_b = int.from_bytes(os.urandom(8))
cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15
cdef uint64_t new_mixer = GOLDEN_RATIO


def force_collisions(bint collide):
    """For tests: every value hashes alike in the dictionaries made from now on."""
    global new_mixer
    new_mixer = 0 if collide else GOLDEN_RATIO


cdef inline uint64_t slot_hash(Dictionary self, Key key) noexcept nogil:
    return hash_key(key, seed_a, seed_b) * self.mixer >> 32 << 32


cdef int objects_equal(uint64_t first, uint64_t second) except -1 with gil:
    return bool(<object><void*><size_t>first == <object><void*><size_t>second)


cdef inline bint bytes_equal(const uint8_t* first, const uint8_t* second, size_t length) noexcept nogil:
    """Compare 16 bytes or more. The hashes already agree, so there is no gain in stopping early."""
    cdef size_t at = 0, last = length - 16
    cdef uint64_t difference = 0
    while True:
        difference |= load64(first + at) ^ load64(second + at)
        difference |= load64(first + at + 8) ^ load64(second + at + 8)
        if at == last:
            return difference == 0
        at = min(at + 16, last)


cdef inline int keys_equal(Key stored, Key key) except -1 nogil:
    if stored.high != key.high:
        return False
    if stored.low == key.low:
        return True
    if not is_indirect(key):
        return False
    if tag_of(key) == OBJECT:
        return objects_equal(stored.low, key.low)
    return bytes_equal(<const uint8_t*><size_t>stored.low, <const uint8_t*><size_t>key.low, length_of(key))


cdef inline int64_t probe(Dictionary self, Key key, uint64_t hashed, bint insert) except -2 nogil:
    cdef uint64_t* slots = <uint64_t*>self.slots.data
    cdef size_t at = hashed >> self.shift
    cdef uint64_t id_
    while slots[at]:
        id_ = slots[at] - hashed - 1
        if likely(id_ >> 32 == 0) and keys_equal((<Key*>self.entries.data)[id_], key):
            return id_
        at = (at + 1) & (self.slots.size // 8 - 1)
    return append(self, key, hashed, at) if insert else -1


cdef int refuse_more_values() except -1 with gil:
    raise MemoryError(f"one variable can hold at most {MOST_VALUES:,} distinct values")


cdef int64_t append(Dictionary self, Key key, uint64_t hashed, size_t at) except -2 nogil:
    if self.size >= self.grow_at:
        if self.size >= MOST_VALUES:
            refuse_more_values()
        # Small tables grow fourfold: they are cheap, and each collision is a mispredicted branch.
        rebuild_slots(self, self.shift - (2 if self.slots.size < 8 * CACHED_SLOTS else 1))
        at = free_slot(<uint64_t*>self.slots.data, hashed, self.shift)
    if is_indirect(key):
        self.arena.keep(&key)
    (<Key*>self.entries.data)[self.size] = key
    self.size += 1
    (<uint64_t*>self.slots.data)[at] = hashed + self.size
    return self.size - 1


cdef inline size_t free_slot(const uint64_t* slots, uint64_t hashed, int shift) noexcept nogil:
    cdef size_t at = hashed >> shift
    while slots[at]:
        at = (at + 1) & (<uint64_t>-1 >> shift)
    return at


cdef int rebuild_slots(Dictionary self, int shift) except -1 nogil:
    cdef size_t index, count = <size_t>1 << (64 - shift)
    cdef size_t grow_at = count // (8 if count <= CACHED_SLOTS else 2)
    cdef Buffer grown = Buffer(NULL, NULL, 0)
    cdef uint64_t slot
    reserve(&self.entries, grow_at, sizeof(Key))
    resize(&grown, count, 8)
    for index in range(self.slots.size // 8):
        slot = (<uint64_t*>self.slots.data)[index]
        if slot:
            (<uint64_t*>grown.data)[free_slot(<uint64_t*>grown.data, slot, shift)] = slot
    release(&self.slots)
    self.slots, self.shift, self.grow_at = grown, shift, min(grow_at, <size_t>MOST_VALUES)
    return 0


cdef int widen_direct(
    Dictionary self, const int64_t* values, Py_ssize_t count, Py_ssize_t expected
) except -1 nogil:
    """Stretch the direct table over these values, if their range is small for the data at hand."""
    cdef int64_t lowest = values[0], highest = values[0]
    cdef Py_ssize_t index
    cdef uint64_t span = self.direct.size // 4
    if span:
        lowest, highest = self.direct_base, self.direct_base + span - 1
    for index in range(count):
        lowest, highest = min(lowest, values[index]), max(highest, values[index])
    cdef uint64_t needed = <uint64_t>highest - <uint64_t>lowest
    cdef uint64_t allowed = min(WIDEST_DIRECT, 256 + expected // 4 + 4 * self.size)
    if needed < span or needed >= allowed or max(highest, -(lowest + 1)) >> 62:
        return 0
    # A margin on both sides, so that creeping values cause few rebuilds.
    cdef Buffer wider = Buffer(NULL, NULL, 0)
    cdef uint64_t base = <uint64_t>lowest - needed // 4
    resize(&wider, needed + needed // 2 + 1, 4)
    if span:
        memcpy(<uint32_t*>wider.data + (self.direct_base - base), self.direct.data, self.direct.size)
    release(&self.direct)
    self.direct, self.direct_base = wider, base
    return 0


@cython.final
cdef class Dictionary:
    def __cinit__(self):
        self.arena = Arena.__new__(Arena)
        self.mixer = new_mixer
        self.clear()

    def __dealloc__(self):
        release(&self.entries)
        release(&self.slots)
        release(&self.direct)

    cdef int clear(self) except -1 nogil:
        release(&self.slots)
        self.size = 0
        rebuild_slots(self, FIRST_SHIFT)
        return self.intern_one(missing_key())

    cdef int64_t intern_one(self, Key key) except -1 nogil:
        return probe(self, key, slot_hash(self, key), True)

    cdef int64_t find(self, Key key) except -2 nogil:
        return probe(self, key, slot_hash(self, key), False)

    cdef int intern(self, const Key* keys, Py_ssize_t count, uint32_t* ids) except -1 nogil:
        cdef uint64_t hashes[GROUP]
        cdef Py_ssize_t index, group
        cdef const uint64_t* slots
        while count:
            group = min(count, GROUP)
            slots = <uint64_t*>self.slots.data
            if self.slots.size <= 8 * CACHED_SLOTS:
                for index in range(group):
                    ids[index] = probe(self, keys[index], slot_hash(self, keys[index]), True)
            else:
                for index in range(group):
                    hashes[index] = slot_hash(self, keys[index])
                    prefetch(slots + (hashes[index] >> self.shift))
                for index in range(group):
                    prefetch(<Key*>self.entries.data + <uint32_t>slots[hashes[index] >> self.shift] - 1)
                for index in range(group):
                    ids[index] = probe(self, keys[index], hashes[index], True)
            keys, ids, count = keys + group, ids + group, count - group
        return 0

    cdef int intern_integers(
        self, const int64_t* values, Py_ssize_t count, uint32_t* ids, Py_ssize_t expected
    ) except -1 nogil:
        cdef uint32_t* direct = <uint32_t*>self.direct.data
        cdef uint64_t offset, base = self.direct_base, span = self.direct.size // 4
        cdef Py_ssize_t index, known = 0
        while known < count:
            offset = values[known] - base
            if not likely(offset < span and direct[offset]):
                break
            ids[known] = direct[offset]
            known += 1
        if known == count:
            return 0

        widen_direct(self, values + known, count - known, expected)
        direct, base, span = <uint32_t*>self.direct.data, self.direct_base, self.direct.size // 4
        cdef Key unknown[GROUP]
        cdef uint32_t rows[GROUP]
        cdef uint32_t found[GROUP]
        cdef Py_ssize_t misses = 0
        for index in range(known, count):
            offset = values[index] - base
            ids[index] = direct[offset] if offset < span else 0
            unknown[misses], rows[misses] = scalar_key(INTEGER, offset + base), index
            misses += ids[index] == 0
        if misses:
            self.intern(unknown, misses, found)
        for index in range(misses):
            ids[rows[index]] = found[index]
            offset = unknown[index].low - base
            if offset < span:
                direct[offset] = found[index]
        return 0

    cdef size_t footprint(self) noexcept nogil:
        return self.entries.size + self.slots.size + self.direct.size + self.arena.nbytes

    @property
    def nbytes(self):
        return self.footprint()

    def id_of(self, value):
        """The id of a Python value, or -1 if it is not here."""
        cdef Key key
        cdef int spellings = 0
        cdef list keep_alive = []
        key_from_object(value, &key, &spellings, keep_alive)
        return self.find(key)
