"""Several columns, end to end."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from ..base.bits cimport item_at
from .column cimport Column
from ..values.dictionary cimport Dictionary
from ..values.keys cimport Key
from ..base.memory cimport Buffer, release, resize


cdef class ChainColumn(Column):
    cdef tuple parts
    cdef Buffer starts  # the first row of each part, and then the length
    cdef Py_ssize_t part_count

    def __cinit__(self, parts):
        self.parts = tuple([part for part in parts if len(part)])
        self.part_count = len(self.parts)
        resize(&self.starts, self.part_count + 1, sizeof(Py_ssize_t))
        cdef Py_ssize_t index
        cdef Column column
        for index, column in enumerate(self.parts):
            self.length += column.length
            self.spellings |= column.spellings
            self.box = column.box
            self.holds_objects |= column.holds_objects
            (<Py_ssize_t*>self.starts.data)[index + 1] = self.length

    def __dealloc__(self):
        release(&self.starts)

    cdef Py_ssize_t locate(self, Py_ssize_t row, Py_ssize_t* within, Py_ssize_t* count) noexcept nogil:
        """The part that holds a row, and the row's place within it. Cuts count to what that part has left."""
        cdef const Py_ssize_t* starts = <Py_ssize_t*>self.starts.data
        cdef Py_ssize_t middle, low = 0, high = self.part_count
        while high - low > 1:
            middle = (low + high) // 2
            if starts[middle] <= row:
                low = middle
            else:
                high = middle
        within[0], count[0] = row - starts[low], min(count[0], starts[low + 1] - row)
        return low

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        cdef Py_ssize_t within, piece, done = 0
        cdef const Key* keys
        cdef void* part
        while done < count:
            piece = count - done
            part = item_at(self.parts, self.locate(start + done, &within, &piece))
            keys = (<Column>part).keys(within, piece, scratch + done)
            if keys != scratch + done:
                memcpy(scratch + done, keys, piece * sizeof(Key))
            self.spellings |= (<Column>part).spellings
            done += piece
        return scratch

    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        return self.encode_rows(dictionary, start, count, ids)

    cdef int encode_rows(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        cdef Py_ssize_t within, piece, done = 0
        cdef void* part
        while done < count:
            piece = count - done
            part = item_at(self.parts, self.locate(start + done, &within, &piece))
            (<Column>part).encode_rows(dictionary, within, piece, ids + done)
            self.spellings |= (<Column>part).spellings
            done += piece
        return 0

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        cdef Py_ssize_t index, within, piece, done = 0
        cdef list pieces = []
        while done < count:
            piece = count - done
            index = self.locate(start + done, &within, &piece)
            pieces.append((<Column>self.parts[index]).window(within, piece))
            done += piece
        return pieces[0] if len(pieces) == 1 else ChainColumn(pieces)

    def tolist(self):
        return [value for part in self.parts for value in part.tolist()]
