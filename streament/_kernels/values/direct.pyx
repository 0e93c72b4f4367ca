"""Ids of integers in a small range, by plain indexing."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.bits cimport cloned_void, prefetch
from ..base.memory cimport Buffer, release, resize


cdef enum:
    AHEAD = 4096  # bytes; the caller most likely goes on along the same array


cdef cloned_void look_up(
    const uint32_t* direct, uint64_t base, uint64_t span, const int64_t* values, Py_ssize_t count,
    uint32_t* ids, bint* all_known
) noexcept nogil:
    """The checks are loops of their own, which the compiler can vectorize."""
    cdef uint64_t outside = 0
    cdef uint32_t least = 1
    cdef Py_ssize_t lane, row
    for row in range(count):
        outside |= (values[row] - base) | (base + span - 1 - values[row])
    if outside >> 63:
        return
    for row in range(0, count - 3, 4):
        prefetch(<void*>(<size_t>(values + row) + AHEAD))
        for lane in range(4):
            ids[row + lane] = direct[values[row + lane] - base]
    for row in range(count & ~3, count):
        ids[row] = direct[values[row] - base]
    for row in range(count):
        least = min(least, ids[row])
    all_known[0] = least != 0


cdef bint look_up_all(
    const Direct* table, const int64_t* values, Py_ssize_t count, uint32_t* ids
) noexcept nogil:
    cdef bint all_known = count == 0
    if table.ids.size:
        look_up(<uint32_t*>table.ids.data, table.base, table.ids.size // 4, values, count, ids, &all_known)
    return all_known


cdef int widen(Direct* table, const int64_t* values, Py_ssize_t count, uint64_t allowed) except -1 nogil:
    cdef int64_t lowest = values[0], highest = values[0]
    cdef Py_ssize_t index
    cdef uint64_t span = table.ids.size // 4
    # Two values are enough to turn away sparse ones.
    if <uint64_t>values[0] - <uint64_t>values[count - 1] + allowed > 2 * allowed:
        return 0
    if span:
        lowest, highest = table.base, table.base + span - 1
    for index in range(count):
        lowest, highest = min(lowest, values[index]), max(highest, values[index])
    cdef uint64_t needed = <uint64_t>highest - <uint64_t>lowest
    if needed < span or needed >= allowed or max(highest, -(lowest + 1)) >> 62:
        return 0
    # A margin on both sides, so that creeping values cause few rebuilds.
    cdef Buffer wider = Buffer(NULL, NULL, 0)
    cdef uint64_t base = <uint64_t>lowest - needed // 4
    resize(&wider, needed + needed // 2 + 1, 4)
    if span:
        memcpy(<uint32_t*>wider.data + (table.base - base), table.ids.data, table.ids.size)
    release(&table.ids)
    table.ids, table.base = wider, base
    return 0
