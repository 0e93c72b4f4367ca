"""One dictionary's values into another."""

from libc.stdint cimport int64_t, uint32_t

from .cells cimport CellCounts, is_occupied
from ..values.dictionary cimport GROUP, Dictionary
from ..base.signals cimport obey_ctrl_c
from ..values.keys cimport INTEGER, Key, is_indirect, tag_of


cdef enum:
    WORTH_ADOPTING = 1 << 20  # bytes of long values


cdef int translate_values(
    Dictionary into, Dictionary source, CellCounts counts, uint32_t* ids
) except -1 nogil:
    cdef Py_ssize_t first_new = into.size
    cdef bint adopts = source.is_last_use and source.arena.nbytes >= WORTH_ADOPTING
    if adopts:
        adopt(into, source)
    into.borrows = adopts
    try:
        translate_groups(into, source, counts, ids)
    finally:
        into.borrows = False
    if adopts and 2 * (into.size - first_new) < source.size:  # most of its arena would be dead weight
        for first_new in range(first_new, into.size):
            if is_indirect((<Key*>into.entries.data)[first_new]):
                into.arena.keep(<Key*>into.entries.data + first_new)
        disown(into)
    into.spellings |= source.spellings
    return 0


cdef int adopt(Dictionary into, Dictionary source) except -1 with gil:
    into.arena.adopted = [*(into.arena.adopted or ()), source.arena]
    into.arena.nbytes += source.arena.nbytes
    return 0


cdef int disown(Dictionary into) except -1 with gil:
    into.arena.nbytes -= <size_t>into.arena.adopted.pop().nbytes
    return 0


cdef int translate_groups(
    Dictionary into, Dictionary source, CellCounts counts, uint32_t* ids
) except -1 nogil:
    cdef Key keys[GROUP]
    cdef int64_t integers[GROUP]
    cdef uint32_t sources[GROUP]
    cdef uint32_t targets[GROUP]
    cdef Py_ssize_t row, group, cell = 0, unchecked = 0
    cdef bint are_direct
    if into.unindexed != into.only_direct:
        into.index()
    while cell < counts.size:
        obey_ctrl_c(&unchecked, GROUP)
        group = 0
        while cell < counts.size and group < GROUP:
            keys[group], sources[group] = (<Key*>source.entries.data)[cell], cell
            group += is_occupied(counts, cell)
            cell += 1
        are_direct = into.direct.ids.size > 0 and source.direct.ids.size > 0
        for row in range(group if are_direct else 0):
            integers[row] = keys[row].low
            are_direct &= tag_of(keys[row]) == INTEGER
        if are_direct:
            into.intern_integers(integers, group, targets, 4 * source.size)
        else:
            into.intern_distinct(keys, group, targets)
        for row in range(group):
            ids[sources[row]] = targets[row]
    return 0
