"""Columns over NumPy's arrays of text and bytes."""

cimport numpy as cnp
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from .array cimport ArrayColumn, padded_text_key
from ..base.bits cimport load64
from ..values.keys cimport Key, bytes_key, is_indirect, text_key
from ..base.memory cimport Buffer, release, reserve
from ..values.objects cimport key_from_object
from ..base.utf8 cimport to_utf8

cnp.import_array()


# NumPy's own declarations ask for the GIL, which these do not need.
cdef extern from "numpy/ndarrayobject.h" nogil:
    cnp.npy_string_allocator* NpyString_acquire_allocator(const cnp.PyArray_StringDTypeObject* dtype)
    void NpyString_release_allocator(cnp.npy_string_allocator* allocator)
    int NpyString_load(cnp.npy_string_allocator* allocator, const void* packed, cnp.npy_static_string* text)


cdef inline Py_ssize_t unpadded(const uint8_t* item, Py_ssize_t width) noexcept nogil:
    """The length without the zero bytes that NumPy pads with."""
    while width > 16 and load64(item + width - 8) == 0:
        width -= 8
    cdef Py_ssize_t index, length = 0
    for index in range(max(width - 16, 0), width):  # a fixed count, since lengths are as good as random
        length = index + 1 if item[index] else length
    return length


cdef class PaddedBytesColumn(ArrayColumn):
    """An array of dtype S."""

    def __cinit__(self, cnp.ndarray rows not None):
        self.hold(rows)

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        cdef Py_ssize_t index
        cdef const uint8_t* item
        for index in range(count):
            item = self.data + (start + index) * self.stride
            keys[index] = bytes_key(item, unpadded(item, self.width))
        return 0


cdef inline bint to_ascii(const uint8_t* items, Py_ssize_t characters, uint8_t* out) noexcept nogil:
    """Write UCS-4 as one byte a character, and return whether that lost nothing."""
    cdef Py_ssize_t index
    cdef uint32_t code, seen = 0
    for index in range(characters):
        memcpy(&code, items + 4 * index, 4)
        out[index] = code
        seen |= code
    return seen < 0x80


cdef class PaddedTextColumn(ArrayColumn):
    """An array of dtype U."""

    cdef Buffer utf8  # the text of the last keys
    cdef list keep_alive

    def __cinit__(self, cnp.ndarray rows not None):
        self.hold(rows.astype(rows.dtype.newbyteorder()) if cnp.PyArray_ISBYTESWAPPED(rows) else rows)

    def __dealloc__(self):
        release(&self.utf8)

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        reserve(&self.utf8, count * self.width + 16, 1)
        cdef uint8_t* out = <uint8_t*>self.utf8.data
        cdef const uint8_t* item
        cdef Py_ssize_t index, length, characters = self.width // 4
        cdef bint first = True
        if self.stride == self.width and to_ascii(self.data + start * self.width, count * characters, out):
            for index in range(count):
                item = out + index * characters
                keys[index] = padded_text_key(item, unpadded(item, characters))
            return 0
        for index in range(count):
            item = self.data + (start + index) * self.stride
            length = to_utf8(<const uint32_t*>item, (unpadded(item, self.width) + 3) >> 2, out)
            if length < 0:
                self.read_scalar(start + index, keys + index, first)
                first = False
            else:
                keys[index] = padded_text_key(out, length)
                out += length
        return 0

    cdef int read_scalar(self, Py_ssize_t row, Key* key, bint first_of_group) except -1 with gil:
        if first_of_group:
            self.keep_alive = []
        value = self.rows.item(row)
        self.keep_alive.append(value)
        return key_from_object(value, key, &self.spellings, self.keep_alive)


cdef class StringDTypeColumn(ArrayColumn):
    """An array of NumPy's variable-width strings."""

    cdef cnp.PyArray_StringDTypeObject* dtype
    cdef Key null_key
    cdef list keep_alive
    cdef Buffer copies  # of the last long strings, which another thread may free once the array is unlocked

    def __cinit__(self, cnp.ndarray rows not None):
        if rows.dtype.kind != "T":
            raise TypeError(f"expected StringDType, but got {rows.dtype}")
        self.hold(rows)
        self.dtype = <cnp.PyArray_StringDTypeObject*>cnp.PyArray_DESCR(rows)
        self.keep_alive = [getattr(rows.dtype, "na_object", "")]
        key_from_object(self.keep_alive[0], &self.null_key, &self.spellings, self.keep_alive)

    def __dealloc__(self):
        release(&self.copies)

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        cdef size_t needed = self.read_locked(start, count, keys)
        while needed > self.copies.size:
            reserve(&self.copies, needed, 1)
            needed = self.read_locked(start, count, keys)
        return 0

    cdef size_t read_locked(self, Py_ssize_t start, Py_ssize_t count, Key* keys) noexcept nogil:
        """Return the room that the long strings need. The keys are good only if there was that much."""
        cdef cnp.npy_string_allocator* allocator = NpyString_acquire_allocator(self.dtype)
        cdef cnp.npy_static_string text
        cdef Py_ssize_t index
        cdef size_t used = 0
        for index in range(count):
            if NpyString_load(allocator, <void*>(self.data + (start + index) * self.stride), &text):
                keys[index] = self.null_key
                continue
            keys[index] = text_key(<const uint8_t*>text.buf, text.size)
            if is_indirect(keys[index]):
                if used + text.size <= self.copies.size:
                    keys[index].low = <size_t>memcpy(<char*>self.copies.data + used, text.buf, text.size)
                used += text.size
        NpyString_release_allocator(allocator)
        return used
