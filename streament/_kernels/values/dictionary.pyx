"""The value dictionary: keys to dense ids."""

import os

cimport cython
from libc.stdint cimport SIZE_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from .arena cimport Arena
from ..base.bits cimport cloned_void, likely, prefetch
from .direct cimport look_up_all, widen
from .equality cimport is_identical, keys_equal
from .keys cimport (
    INTEGER,
    OBJECT,
    Key,
    hash_inline,
    hash_key,
    is_indirect,
    missing_key,
    scalar_key,
    tag_of,
)
from ..base.memory cimport Buffer, release, reserve, resize
from .objects cimport key_from_object


cdef enum:
    FIRST_SHIFT = 57
    CACHED_SLOTS = 1 << 14  # up to here a table is kept sparse, since it stays in cache anyway
    SMALL = CACHED_SLOTS // 8
    CACHED_SHIFT = 64 - 14
    GLANCE = 4  # slots that are looked at without a branch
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


cdef inline uint64_t slot_hash(uint64_t rough_hash, uint64_t mixer) noexcept nogil:
    return (rough_hash * mixer >> 32 | 1) << 32


cdef inline size_t home_of(uint64_t hashed, int shift) noexcept nogil:
    """In a large table, the slots that are glanced at lie in one cache line."""
    return hashed >> shift & -<size_t>(GLANCE if shift < CACHED_SHIFT else 1)


cdef inline int64_t probe(Dictionary self, Key key, uint64_t hashed, bint insert) except -2 nogil:
    cdef uint64_t* slots = <uint64_t*>self.slots.data
    cdef size_t at = home_of(hashed, self.shift)
    cdef uint64_t id_
    while slots[at]:
        id_ = slots[at] ^ hashed
        if likely(id_ >> 32 == 0) and keys_equal((<Key*>self.entries.data)[id_], key):
            return id_
        at = (at + 1) & (<uint64_t>-1 >> self.shift)
    return append(self, key, hashed, at) if insert else -1


cdef int64_t known_id(Dictionary dictionary, Key key, int spellings) noexcept nogil:
    if dictionary.unindexed or spellings & ~dictionary.spellings or tag_of(key) == OBJECT:
        return -1
    return probe(dictionary, key, slot_hash(hash_key(key, seed_a, seed_b), dictionary.mixer), False)


cdef int refuse_more_values() except -1 with gil:
    raise MemoryError(f"one variable can hold at most {MOST_VALUES:,} distinct values")


cdef int64_t append(Dictionary self, Key key, uint64_t hashed, size_t at) except -2 nogil:
    if self.size >= self.grow_at:
        # Small tables grow fourfold: they are cheap, and each collision is a mispredicted branch.
        rebuild_slots(self, self.shift - (2 if self.size < SMALL else 1))
        at = free_slot(<uint64_t*>self.slots.data, hashed, self.shift)
    cdef int64_t id_ = new_entry(self, key)
    (<uint64_t*>self.slots.data)[at] = hashed | id_
    return id_


cdef inline int64_t new_entry(Dictionary self, Key key) except -1 nogil:
    if self.size >= MOST_VALUES:
        refuse_more_values()
    reserve(&self.entries, self.size + 1, sizeof(Key))
    if is_indirect(key):
        if not self.borrows:
            self.arena.keep(&key)
        self.holds_indirect = True
    (<Key*>self.entries.data)[self.size] = key
    self.size += 1
    return self.size - 1


cdef inline size_t free_slot(const uint64_t* slots, uint64_t hashed, int shift) noexcept nogil:
    cdef size_t at = home_of(hashed, shift)
    while slots[at]:
        at = (at + 1) & (<uint64_t>-1 >> shift)
    return at


cdef inline Py_ssize_t capacity_at(int shift) noexcept nogil:
    cdef Py_ssize_t slots = <Py_ssize_t>1 << (64 - shift)
    return slots // (8 if slots <= CACHED_SLOTS else 2)


cdef int shift_for_all(Dictionary self) noexcept nogil:
    cdef int shift = self.shift
    while capacity_at(shift) < self.size:
        shift -= 1
    return shift


cdef size_t growth_to_index(Dictionary self) noexcept nogil:
    """How many more bytes the slots and entries take once every entry has its slot."""
    cdef int shift = shift_for_all(self)
    if shift == self.shift:
        return 0
    cdef size_t entries = capacity_at(shift) * sizeof(Key)
    cdef size_t growth = 8 * ((<size_t>1 << (64 - shift)) + GLANCE) - self.slots.size
    if entries > self.entries.size:
        growth += max(entries - self.entries.size, self.entries.size)  # reserve() at least doubles
    return growth


cdef int64_t find_unindexed(Dictionary self, Key key) except -2 nogil:
    cdef uint64_t offset = key.low - self.direct.base
    cdef Py_ssize_t id_
    if self.only_direct == self.unindexed:
        if tag_of(key) != INTEGER or offset >= self.direct.ids.size // 4:
            return -1
        return <int64_t>(<uint32_t*>self.direct.ids.data)[offset] or -1
    for id_ in range(self.size - self.unindexed, self.size):
        if keys_equal((<Key*>self.entries.data)[id_], key):
            return id_
    return -1


cdef int index_the_rest(Dictionary self) except -1 nogil:
    cdef uint64_t hashes[GROUP]
    cdef Py_ssize_t row, group, start = self.size - self.unindexed
    cdef int shift = shift_for_all(self)
    if shift != self.shift:
        rebuild_slots(self, shift)
    cdef uint64_t* slots = <uint64_t*>self.slots.data
    cdef const Key* entries = <Key*>self.entries.data
    while start < self.size:
        group = min(GROUP, self.size - start)
        for row in range(group):
            hashes[row] = slot_hash(hash_key(entries[start + row], seed_a, seed_b), self.mixer)
            prefetch(slots + (hashes[row] >> shift))
        for row in range(group):
            slots[free_slot(slots, hashes[row], shift)] = hashes[row] | start + row
        start += group
    self.unindexed = self.only_direct = 0
    return 0


cdef int rebuild_slots(Dictionary self, int shift) except -1 nogil:
    cdef size_t count = <size_t>1 << (64 - shift)
    cdef Buffer grown = Buffer(NULL, NULL, 0)
    reserve(&self.entries, capacity_at(shift), sizeof(Key))
    resize(&grown, count + GLANCE, 8)
    cdef uint64_t taken[GROUP]
    cdef uint64_t* slots = <uint64_t*>grown.data
    cdef const uint64_t* old = <uint64_t*>self.slots.data
    cdef size_t index, group, at = 0, old_count = self.slots.size // 8
    while at < old_count:
        group = 0
        for index in range(at, min(at + GROUP, old_count)):
            taken[group] = old[index]
            group += old[index] != 0
        for index in range(group):
            slots[free_slot(slots, taken[index], shift)] = taken[index]
        at += GROUP
    release(&self.slots)
    self.slots, self.shift, self.grow_at = grown, shift, capacity_at(shift)
    return 0


cdef inline int intern_in_small(
    Dictionary self, const Key* keys, Py_ssize_t count, uint32_t* ids
) except -1 nogil:
    """A sparse table of short keys, where nearly every key is in its home slot."""
    cdef uint64_t a = seed_a, b = seed_b, mixer = self.mixer
    cdef const uint64_t* slots = <uint64_t*>self.slots.data
    cdef const Key* entries = <Key*>self.entries.data
    cdef int shift = self.shift
    cdef Py_ssize_t row
    cdef uint32_t id_
    for row in range(count):
        id_ = <uint32_t>slots[hash_inline(keys[row], a, b) * mixer >> shift]
        if not likely(is_identical(entries[id_], keys[row])):
            id_ = self.intern_one(keys[row])
            slots, entries, shift = <uint64_t*>self.slots.data, <Key*>self.entries.data, self.shift
        ids[row] = id_
    return 0


cdef cloned_void hash_group(
    Dictionary self, const Key* keys, Py_ssize_t count, uint64_t* hashes, uint16_t* indirect,
    Py_ssize_t* indirect_count
) noexcept nogil:
    """Hash the keys, send for their slots, and list the rows of those that are indirect."""
    cdef uint64_t hashed, a = seed_a, b = seed_b, mixer = self.mixer
    cdef const uint64_t* slots = <uint64_t*>self.slots.data
    cdef int shift = self.shift
    cdef Py_ssize_t row, index, listed = 0
    cdef Key key
    for row in range(count):
        key = keys[row]
        hashes[row] = hashed = slot_hash(hash_inline(key, a, b), mixer)
        prefetch(slots + (hashed >> shift & (key.high >> 63) - 1))
        indirect[listed] = row
        listed += is_indirect(key)
    for index in range(listed):
        row = indirect[index]
        hashes[row] = hashed = slot_hash(hash_key(keys[row], a, b), mixer)
        prefetch(slots + (hashed >> shift))
    indirect_count[0] = listed


cdef cloned_void guess_ids(
    Dictionary self, const uint64_t* hashes, Py_ssize_t count, uint32_t* ids
) noexcept nogil:
    """The id in the first slots whose hash agrees, or else 0."""
    cdef const uint64_t* slots = <uint64_t*>self.slots.data
    cdef const Key* entries = <Key*>self.entries.data
    cdef const uint64_t* home
    cdef int shift = self.shift
    cdef Py_ssize_t row, step
    cdef uint64_t nearest
    for row in range(count):
        home, nearest = slots + home_of(hashes[row], shift), <uint64_t>-1
        for step in range(GLANCE):
            nearest = min(nearest, home[step] ^ hashes[row])
        nearest &= -<uint64_t>(nearest >> 32 == 0)
        ids[row] = nearest
        prefetch(entries + nearest)


cdef int intern_group(
    Dictionary self, const Key* keys, Py_ssize_t count, uint32_t* ids, bint indexed
) except -1 nogil:
    """Hash, guess and verify in loops of their own, which sort rows into lists in place of branching."""
    cdef uint64_t hashes[GROUP]
    cdef uint16_t indirect[GROUP]
    cdef uint16_t unsure[GROUP]
    cdef uint8_t is_wrong[GROUP]
    cdef Py_ssize_t row, index, indirect_count, unsure_count = 0
    cdef const uint8_t* stored
    cdef int64_t id_
    hash_group(self, keys, count, hashes, indirect, &indirect_count)
    guess_ids(self, hashes, count, ids)

    cdef const Key* entries = <Key*>self.entries.data
    if indirect_count:
        for index in range(indirect_count):
            stored = <uint8_t*><size_t>entries[ids[indirect[index]]].low
            prefetch(stored)
            prefetch(<void*>(<size_t>stored + <uint8_t>keys[indirect[index]].high - 1))
        for row in range(count):
            is_wrong[row] = not is_identical(entries[ids[row]], keys[row])
        for index in range(indirect_count):
            row = indirect[index]
            is_wrong[row] = not keys_equal(entries[ids[row]], keys[row])
        for row in range(count):
            unsure[unsure_count] = row
            unsure_count += is_wrong[row]
    else:
        for row in range(count):
            unsure[unsure_count] = row
            unsure_count += not is_identical(entries[ids[row]], keys[row])
    for index in range(unsure_count):
        row = unsure[index]
        id_ = probe(self, keys[row], hashes[row], indexed)
        if id_ < 0:
            id_ = new_entry(self, keys[row])
            self.unindexed += 1
        ids[row] = id_
    return 0


cdef int64_t intern_for_direct(Dictionary self, Key key) except -1 nogil:
    """A new integer gets no slot for now, since the direct table will find it."""
    cdef int64_t id_ = probe(self, key, slot_hash(hash_inline(key, seed_a, seed_b), self.mixer), False)
    if id_ < 0:
        id_ = new_entry(self, key)
        self.unindexed += 1
        self.only_direct += 1
    return id_


@cython.final
cdef class Dictionary:
    def __cinit__(self):
        self.arena = Arena.__new__(Arena)
        self.mixer = new_mixer
        self.clear()

    def __dealloc__(self):
        release(&self.entries)
        release(&self.slots)
        release(&self.direct.ids)

    cdef int clear(self) except -1 nogil:
        release(&self.slots)
        self.size = self.unindexed = 0
        rebuild_slots(self, FIRST_SHIFT)
        return self.intern_one(missing_key())

    cdef int64_t intern_one(self, Key key) except -1 nogil:
        self.index()
        return probe(self, key, slot_hash(hash_key(key, seed_a, seed_b), self.mixer), True)

    cdef int64_t find(self, Key key) except -2 nogil:
        self.index()
        return probe(self, key, slot_hash(hash_key(key, seed_a, seed_b), self.mixer), False)

    cdef int64_t find_within(self, Key key, size_t room) except -2 nogil:
        if not self.unindexed or growth_to_index(self) <= room:
            return self.find(key)
        cdef int64_t id_ = probe(self, key, slot_hash(hash_key(key, seed_a, seed_b), self.mixer), False)
        return id_ if id_ >= 0 else find_unindexed(self, key)

    cdef int intern(self, const Key* keys, Py_ssize_t count, uint32_t* ids) except -1 nogil:
        cdef Py_ssize_t group
        self.index()
        while count:
            group = min(count, GROUP)
            if group == 1:
                ids[0] = self.intern_one(keys[0])
            elif self.size <= SMALL and not self.holds_indirect:
                intern_in_small(self, keys, group, ids)
            else:
                intern_group(self, keys, group, ids, True)
            keys, ids, count = keys + group, ids + group, count - group
        return 0

    cdef int index(self) except -1 nogil:
        return index_the_rest(self) if self.unindexed else 0

    cdef int intern_distinct(self, const Key* keys, Py_ssize_t count, uint32_t* ids) except -1 nogil:
        cdef Py_ssize_t start = 0
        if self.only_direct:
            self.index()
        while start < count:
            intern_group(self, keys + start, min(GROUP, count - start), ids + start, False)
            start += GROUP
        return 0

    cdef int intern_integers(
        self, const int64_t* values, Py_ssize_t count, uint32_t* ids, Py_ssize_t expected
    ) except -1 nogil:
        if look_up_all(&self.direct, values, count, ids):
            return 0
        widen(&self.direct, values, count, min(WIDEST_DIRECT, 256 + expected // 4 + 4 * self.size))
        cdef uint32_t* direct = <uint32_t*>self.direct.ids.data
        cdef uint64_t offset, base = self.direct.base, span = self.direct.ids.size // 4
        cdef Key unknown[GROUP]
        cdef uint32_t rows[GROUP]
        cdef uint32_t found[GROUP]
        cdef Py_ssize_t index, misses = 0
        if not span:
            for index in range(count):
                unknown[index] = scalar_key(INTEGER, values[index])
            return self.intern(&unknown[0], count, ids)
        if self.unindexed != self.only_direct:
            self.index()
        for index in range(count):
            offset = values[index] - base
            if offset >= span:
                unknown[misses], rows[misses] = scalar_key(INTEGER, values[index]), index
                misses += 1
                continue
            if not direct[offset]:
                direct[offset] = intern_for_direct(self, scalar_key(INTEGER, values[index]))
            ids[index] = direct[offset]
        if misses:
            self.intern(unknown, misses, found)
        for index in range(misses):
            ids[rows[index]] = found[index]
        return 0

    cdef size_t footprint(self) noexcept nogil:
        return self.entries.size + self.slots.size + self.direct.ids.size + self.arena.nbytes

    @property
    def nbytes(self):
        return self.footprint()

    def id_of(self, value, size_t room=SIZE_MAX):
        """The id of a Python value, or -1 if it is not here."""
        cdef Key key
        cdef int spellings = 0
        cdef list keep_alive = []
        key_from_object(value, &key, &spellings, keep_alive)
        return self.find_within(key, room)
