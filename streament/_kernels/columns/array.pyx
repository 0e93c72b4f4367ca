"""What the columns over arrays share: the layout, missing rows and slicing."""

cimport numpy as cnp
from libc.stdint cimport uint8_t

from .column cimport Column
from ..values.dictionary cimport GROUP
from ..values.keys cimport Key, missing_key

cnp.import_array()


cdef class ArrayColumn(Column):
    cdef int hold(self, cnp.ndarray rows) except -1:
        if cnp.PyArray_NDIM(rows) != 1:
            raise TypeError("a column needs a one-dimensional array")
        self.rows = rows
        self.data = <const uint8_t*>cnp.PyArray_DATA(rows)
        self.length = cnp.PyArray_DIM(rows, 0)
        self.stride = cnp.PyArray_STRIDE(rows, 0)
        self.width = cnp.PyArray_ITEMSIZE(rows)
        return 0

    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count):
        return type(self)(self.rows[start:start + count])

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef bint find_gaps(self, Py_ssize_t start, Py_ssize_t count, uint8_t* flags) noexcept nogil:
        if self.gaps is None:
            return False
        cdef const uint8_t* gaps = <const uint8_t*>cnp.PyArray_DATA(self.gaps)
        cdef Py_ssize_t index, stride = cnp.PyArray_STRIDE(self.gaps, 0)
        cdef size_t bit = self.first_bit + start
        cdef uint8_t found = 0
        if self.first_bit < 0:
            for index in range(count):
                flags[index] = gaps[(start + index) * stride] != 0
                found |= flags[index]
        else:
            for index in range(count):
                flags[index] = ~gaps[(bit + index) >> 3] >> ((bit + index) & 7) & 1
                found |= flags[index]
        return found

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        cdef uint8_t flags[GROUP]
        cdef Py_ssize_t index
        self.read(start, count, scratch)
        if self.find_gaps(start, count, flags):
            for index in range(count):
                if flags[index]:
                    scratch[index] = missing_key()
        return scratch

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        cdef ArrayColumn part = self.over(start, count)
        if self.gaps is None:
            return part
        if self.first_bit < 0:
            return part.with_mask(self.gaps[start:start + count])
        return part.with_validity(self.gaps, self.first_bit + start)

    def with_mask(self, cnp.ndarray mask not None):
        """Make the rows missing where the mask is true, and return this column."""
        if mask.dtype != bool or (<object>mask).shape != (self.length,):
            raise ValueError("a mask needs one boolean for each row")
        self.gaps, self.first_bit = mask, -1
        return self

    def with_validity(self, cnp.ndarray bitmap not None, Py_ssize_t first_bit):
        """Make the rows missing where an Arrow bitmap is clear, and return this column."""
        if not (bitmap.flags.c_contiguous and 0 <= first_bit <= 8 * bitmap.nbytes - self.length):
            raise ValueError("a validity bitmap needs one bit for each row")
        self.gaps, self.first_bit = bitmap, first_bit
        return self
