"""The column batch, and the kinds of it that hold keys."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from ..values.arena cimport Arena
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport (
    FLOAT, INTEGER, UNSIGNED, Key, is_indirect, is_missing, is_text, missing_key, tag_of
)
from ..base.memory cimport Buffer, release, reserve, resize
from ..values.objects cimport object_from_key

cnp.import_array()


cdef class Column:
    """A sequence of values that the kernels can read without Python objects."""

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        with gil:
            raise NotImplementedError

    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        cdef Key scratch[GROUP]
        return dictionary.intern(self.keys(start, count, scratch), count, ids)

    cdef int encode_rows(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        cdef Py_ssize_t done = 0
        while done < count:
            self.encode_group(dictionary, start + done, min(GROUP, count - done), ids + done)
            done += GROUP
        dictionary.spellings |= self.spellings
        return 0

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        raise NotImplementedError

    def __len__(self):
        return self.length

    def __iter__(self):
        return iter(self.tolist())

    def __repr__(self):
        return f"<column of {self.length:,} values>"

    def slice(self, start, stop):
        """These rows, without a copy."""
        rows = range(self.length)[start:stop]
        cdef Column part = self.window(rows.start, len(rows))
        part.box = self.box
        return part

    def take(self, rows):
        """The rows at these positions."""
        return CodedColumn(rows, self if isinstance(self, KeyColumn) else KeyColumn(self))

    def encode(self, Dictionary dictionary not None):
        """Each row's id in the dictionary, which learns the values that are new."""
        cdef cnp.ndarray ids = np.empty(self.length, np.uint32)
        with nogil:
            self.encode_rows(dictionary, 0, self.length, <uint32_t*>cnp.PyArray_DATA(ids))
        return ids

    def example(self):
        """The first value that is not missing, or None."""
        cdef Key scratch[GROUP]
        cdef const Key* keys
        cdef Py_ssize_t start, index, count
        for start in range(0, self.length, GROUP):
            count = min(GROUP, self.length - start)
            keys = self.keys(start, count, scratch)
            for index in range(count):
                if not is_missing(keys[index]):
                    return object_from_key(keys + index, self.spellings)
        return None

    def tolist(self):
        cdef Key scratch[GROUP]
        cdef const Key* keys
        cdef Py_ssize_t start, index, count
        cdef list values = []
        for start in range(0, self.length, GROUP):
            count = min(GROUP, self.length - start)
            keys = self.keys(start, count, scratch)
            for index in range(count):
                values.append(object_from_key(keys + index, self.spellings))
        return values


cdef class KeyColumn(Column):
    """A column that holds its keys, starting as a copy of another if one is given."""

    def __cinit__(self, Column source=None):
        self.arena = Arena.__new__(Arena)
        if source is not None:
            self.extend(source)

    def __dealloc__(self):
        release(&self.buffer)

    @staticmethod
    def of_dictionary(Dictionary dictionary not None, Py_ssize_t start=0, stop=None):
        """The values of a range of ids. The column stays as it is when the dictionary grows."""
        cdef KeyColumn column = KeyColumn()
        ids = range(dictionary.size)[start:stop]
        start, column.length = ids.start, len(ids)
        resize(&column.buffer, column.length, sizeof(Key))
        memcpy(column.buffer.data, <Key*>dictionary.entries.data + start, column.buffer.size)
        column.lender, column.spellings = dictionary.arena, dictionary.spellings
        return column

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        return <Key*>self.buffer.data + start

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        return CodedColumn(np.arange(start, start + count), self)

    def extend(self, Column source not None):
        """Append copies of another column's values."""
        cdef Key scratch[GROUP]
        cdef Key* added
        cdef Py_ssize_t index, count, start = 0, length = source.length
        with nogil:
            reserve(&self.buffer, self.length + length, sizeof(Key))
            while start < length:
                count = min(GROUP, length - start)
                added = <Key*>self.buffer.data + self.length + start
                memcpy(added, source.keys(start, count, scratch), count * sizeof(Key))
                for index in range(count):
                    if is_indirect(added[index]):
                        self.arena.keep(added + index)
                start += count
        self.length += length
        self.spellings |= source.spellings
        self.box = source.box

    @staticmethod
    def of_rows(Column source not None, rows):
        """Copies of some of a column's values. A row outside it, such as -1, is missing."""
        cdef KeyColumn column = KeyColumn()
        cdef cnp.ndarray positions = np.require(rows, np.int64, ("C", "A"))
        cdef Key scratch[GROUP]
        cdef Key* key
        cdef Py_ssize_t index, row
        resize(&column.buffer, len(positions), sizeof(Key))
        for index in range(len(positions)):
            key, row = <Key*>column.buffer.data + index, (<cnp.int64_t*>cnp.PyArray_DATA(positions))[index]
            key[0] = source.keys(row, 1, scratch)[0] if 0 <= row < source.length else missing_key()
            if is_indirect(key[0]):
                column.arena.keep(key)
        column.length, column.spellings, column.box = len(positions), source.spellings, source.box
        return column

    @property
    def nbytes(self):
        return self.buffer.size + self.arena.nbytes

    def kind(self):
        """ "text" or "numbers" if every value that is not missing is of that kind, else None."""
        cdef Py_ssize_t index
        cdef bint text = False, numbers = False
        cdef Key key
        for index in range(self.length):
            key = (<Key*>self.buffer.data)[index]
            if is_text(key):
                text = True
            elif tag_of(key) in (INTEGER, FLOAT, UNSIGNED):
                numbers = True
            elif not is_missing(key):
                return None
        if text == numbers:
            return None
        return "text" if text else "numbers"


ctypedef fused Code:
    cnp.int8_t
    cnp.int16_t
    cnp.int32_t
    cnp.int64_t


cdef inline void read_codes(
    const Code* codes, Py_ssize_t count, size_t limit, uint32_t* positions
) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        positions[index] = min(<size_t><cnp.int64_t>codes[index], limit)


cdef class CodedColumn(Column):
    """Positions in a column of values. A position outside it, such as -1, is missing."""

    cdef cnp.ndarray codes
    cdef KeyColumn values
    cdef Dictionary known_in
    cdef Buffer known_ids  # for each position, its id in known_in plus 1, or 0 until it is first seen

    def __cinit__(self, codes, KeyColumn values not None):
        codes = np.asarray(codes)
        if codes.dtype == np.uint32 and values.length < 2**31:
            codes = codes.view(np.int32)
        signed = codes.dtype if codes.dtype.kind == "i" and codes.dtype.isnative else np.int64
        self.codes = np.require(codes, signed, ("C", "A")).reshape(-1)
        self.values = values
        self.length, self.spellings, self.box = len(self.codes), values.spellings, values.box

    def __dealloc__(self):
        release(&self.known_ids)

    cdef void read_positions(self, Py_ssize_t start, Py_ssize_t count, uint32_t* positions) noexcept nogil:
        cdef void* codes = cnp.PyArray_DATA(self.codes)
        cdef size_t width = cnp.PyArray_ITEMSIZE(self.codes), limit = self.values.length
        if width == 1:
            read_codes(<cnp.int8_t*>codes + start, count, limit, positions)
        elif width == 2:
            read_codes(<cnp.int16_t*>codes + start, count, limit, positions)
        elif width == 4:
            read_codes(<cnp.int32_t*>codes + start, count, limit, positions)
        else:
            read_codes(<cnp.int64_t*>codes + start, count, limit, positions)

    cdef inline Key key_at(self, Py_ssize_t position) noexcept nogil:
        return (<Key*>self.values.buffer.data)[position] if position < self.values.length else missing_key()

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        cdef uint32_t positions[GROUP]
        cdef Py_ssize_t index
        self.read_positions(start, count, positions)
        for index in range(count):
            scratch[index] = self.key_at(positions[index])
        return scratch

    cdef int start_remembering(self, Dictionary dictionary) except -1 with gil:
        self.known_in = None
        release(&self.known_ids)
        resize(&self.known_ids, self.values.length + 1, 4)
        self.known_in = dictionary
        return 0

    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        if 2 * self.values.length > self.length:  # too few repeats to be worth remembering
            return Column.encode_group(self, dictionary, start, count, ids)
        if self.known_in is not None and self.known_in is not dictionary and self.values.length > 16 * GROUP:
            # A window changes its dictionary often, and each fresh start would cost a pass over the values.
            return Column.encode_group(self, dictionary, start, count, ids)
        if self.known_in is not dictionary or self.known_ids.size != <size_t>(self.values.length + 1) * 4:
            self.start_remembering(dictionary)
        cdef uint32_t* known = <uint32_t*>self.known_ids.data
        cdef Key unknown[GROUP]
        cdef uint32_t positions[GROUP]
        cdef uint32_t found[GROUP]
        cdef Py_ssize_t index, misses = 0
        self.read_positions(start, count, ids)
        # New values are interned together, so that their slots can be prefetched.
        for index in range(count):
            positions[misses] = ids[index]
            misses += known[ids[index]] == 0
        for index in range(misses):
            unknown[index] = self.key_at(positions[index])
        if misses:
            dictionary.intern(unknown, misses, found)
        for index in range(misses):
            known[positions[index]] = found[index] + 1
        for index in range(count):
            ids[index] = known[ids[index]] - 1
        return 0

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        return CodedColumn(self.codes[start:start + count], self.values)

    def take(self, rows):
        return CodedColumn(self.codes[rows], self.values)
