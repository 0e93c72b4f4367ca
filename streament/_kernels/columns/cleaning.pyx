"""Finds and replaces the few values of a column that need more than counting."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..base.bits cimport load64
from .column cimport Column, KeyColumn
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport Key, bytes_of, is_indirect, is_text, length_of, missing_key

cnp.import_array()

cdef uint64_t HIGH_BITS = 0x8080808080808080ULL
cdef Py_ssize_t FEW = 6  # up to here, comparing a key with each value beats hashing it


cdef inline bint is_ascii(const Key* key) noexcept nogil:
    if not is_indirect(key[0]):
        return not (key.low | key.high) & HIGH_BITS
    cdef const uint8_t* data = bytes_of(key)
    cdef size_t word, length = length_of(key[0])
    cdef uint64_t bits = load64(data + length - 8)
    for word in range(length // 8):
        bits |= load64(data + 8 * word)
    return not bits & HIGH_BITS


cdef inline bint is_stable(uint32_t code) noexcept nogil:
    """True for the common characters that NFC never changes, moves or joins to the one before."""
    if code < 0x1E00:
        return (
            code < 0x300 or 0x388 <= code <= 0x482 or 0x48A <= code <= 0x590 or 0x5D0 <= code <= 0x60F
            or 0x61B <= code <= 0x64A or 0x900 <= code <= 0x93B or 0xE01 <= code <= 0xE37
            or 0x93D <= code <= 0x950  # with the virama: marks of one class alone are never reordered
        )
    return (
        0x309B <= code <= 0xA66E or 0xAC00 <= code <= 0xD7A3 or code <= 0x1EFF or 0x2002 <= code <= 0x20CF
        or 0x2100 <= code <= 0x2125 or 0x2330 <= code <= 0x27FF or 0x3000 <= code <= 0x3029
        or 0x3030 <= code <= 0x3098 or 0xFE30 <= code <= 0xFFFF or 0x1F000 <= code <= 0x1FFFF
    )


# By a lead byte's row and the low bits of the next byte, a bit for each third byte that is not stable.
# A walk from character to character took five times as long, on mispredicted branches.
cdef uint64_t unstable[64][64]
cdef uint8_t row_of[256]


cdef void tabulate() noexcept:
    cdef uint32_t lead, second, third, code
    for lead in range(0xCC, 0xF5):
        row_of[lead] = lead - 0xC0
        for second in range(64):
            for third in range(64):
                code = (lead & 0x1F) << 6 | second
                if lead >= 0xE0:
                    code = (lead & 0x0F) << 12 | second << 6 | third
                if lead >= 0xF0:  # The last byte never decides.
                    code <<= 6
                unstable[lead - 0xC0][second] |= <uint64_t>(not is_stable(code)) << third


tabulate()


cdef inline bint may_compose(const Key* key) noexcept nogil:
    cdef const uint8_t* data = bytes_of(key)
    cdef size_t at
    cdef uint64_t found = 0
    for at in range(length_of(key[0]) - 1):  # A byte may be read past any key's text.
        found |= unstable[row_of[data[at]]][data[at + 1] & 63] >> (data[at + 2] & 63)
    return found & 1


def foreign_rows(KeyColumn column not None, bint only_unstable):
    """The rows whose text is not ASCII or, with only_unstable, those that NFC may change. None if none."""
    cdef const Key* keys = <Key*>column.buffer.data
    cdef cnp.ndarray rows = np.empty(column.length, np.int32)
    cdef cnp.int32_t* found = <cnp.int32_t*>cnp.PyArray_DATA(rows)
    cdef Py_ssize_t row, count = 0
    with nogil:
        for row in range(column.length):
            if not is_ascii(keys + row) and is_text(keys[row]):
                found[count] = row
                count += not only_unstable or may_compose(keys + row)
    return rows[:count] if count else None


def overwrite(KeyColumn column not None, rows, Column values not None):
    """Put these values at these rows of a column that a scanner lent."""
    cdef cnp.ndarray positions = np.require(rows, np.uint32, ("C", "A"))
    cdef const uint32_t* targets = <uint32_t*>cnp.PyArray_DATA(positions)
    cdef KeyColumn owned = KeyColumn(values)
    cdef Py_ssize_t index
    if positions.size != owned.length or (owned.length and positions.max() >= column.length):
        raise IndexError("the rows do not fit the column or the values")
    column.lender = (column.lender, owned)
    for index in range(owned.length):
        (<Key*>column.buffer.data)[targets[index]] = (<Key*>owned.buffer.data)[index]


cdef class ValueSet:
    """Values to look for in columns."""

    cdef Dictionary known
    cdef Py_ssize_t first  # 0 if the missing value, which every dictionary has, is among them
    cdef bint few

    def __cinit__(self, Column values not None):
        self.known = Dictionary()
        self.first = 0 not in values.encode(self.known)
        self.few = self.known.size <= FEW
        for index in range(self.known.size):
            if is_indirect((<Key*>self.known.entries.data)[index]):
                self.few = False

    cdef int find(self, const Key* keys, Py_ssize_t count, uint8_t* found) except -1 nogil:
        cdef Py_ssize_t index, member
        cdef Key value
        for index in range(count):
            found[index] = not self.few and self.known.find(keys[index]) >= self.first
        for member in range(self.first, self.known.size if self.few else 0):
            value = (<Key*>self.known.entries.data)[member]
            for index in range(count):
                found[index] |= not (keys[index].low ^ value.low | keys[index].high ^ value.high)
        return 0

    def rows_in(self, Column column not None):
        """The rows that hold one of the values."""
        cdef Key scratch[GROUP]
        cdef uint8_t found[GROUP]
        cdef cnp.ndarray rows = np.empty(column.length, np.intp)
        cdef Py_ssize_t* kept = <Py_ssize_t*>cnp.PyArray_DATA(rows)
        cdef Py_ssize_t index, group, start = 0, count = 0
        with nogil:
            while start < column.length:
                group = min(GROUP, column.length - start)
                self.find(column.keys(start, group, scratch), group, found)
                for index in range(group):
                    kept[count] = start + index
                    count += found[index]
                start += group
        return rows[:count]

    def blank_out(self, KeyColumn column not None):
        """Make the values missing wherever the column holds them."""
        cdef uint8_t found[GROUP]
        cdef Key* keys = <Key*>column.buffer.data
        cdef Py_ssize_t index, group, left = column.length
        with nogil:
            while left:
                group = min(GROUP, left)
                self.find(keys, group, found)
                for index in range(group):
                    if found[index]:
                        keys[index] = missing_key()
                keys, left = keys + group, left - group
