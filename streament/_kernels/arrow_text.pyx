"""Columns over Arrow's two layouts of text and bytes."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t

from .array_column cimport ArrayColumn, padded_text_key
from .bits cimport item_at, likely, load32
from .dictionary cimport GROUP
from .keys cimport Key, bytes_key, missing_key, text_key

cnp.import_array()

ctypedef fused Offset:
    int32_t
    int64_t


cdef enum:
    VIEW = 16  # bytes in a view: the length, and then the value or its prefix, buffer and offset
    INSIDE_VIEW = 12  # the longest value that a view holds itself


cdef inline Key value_key(const uint8_t* data, size_t length, size_t readable, bint is_text) noexcept nogil:
    """The key of a value that has this many readable bytes from its start."""
    if likely(is_text and readable >= 16):
        return padded_text_key(data, length)
    return text_key(data, length) if is_text else bytes_key(data, length)


cdef int refuse_outside() except -1 with gil:
    raise ValueError("the Arrow data is malformed: a string lies outside its buffer")


cdef inline int read_offsets(
    const Offset* offsets, Py_ssize_t count, const uint8_t* data, size_t size, bint is_text, Key* keys
) except -1 nogil:
    cdef Py_ssize_t index
    cdef size_t start, end = offsets[0]
    for index in range(count):
        start, end = end, offsets[index + 1]
        if not likely(start <= end <= size):
            refuse_outside()
        keys[index] = value_key(data + start, end - start, size - start, is_text)
    return 0


cdef class OffsetColumn(ArrayColumn):
    """Values end to end in one buffer, between offsets of which there is one more than there are rows."""

    cdef cnp.ndarray content
    cdef bint is_text

    def __cinit__(self, offsets, content, bint is_text):
        self.hold(np.require(offsets, np.int32 if offsets.dtype == np.int32 else np.int64, "CA"))
        self.length = max(self.length - 1, 0)
        self.content, self.is_text = np.ascontiguousarray(content, np.uint8), is_text

    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count):
        return OffsetColumn(self.rows[start:start + count + 1], self.content, self.is_text)

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        cdef const uint8_t* content = <const uint8_t*>cnp.PyArray_DATA(self.content)
        cdef size_t size = cnp.PyArray_DIM(self.content, 0)
        if self.width == 4:
            return read_offsets(<const int32_t*>self.data + start, count, content, size, self.is_text, keys)
        return read_offsets(<const int64_t*>self.data + start, count, content, size, self.is_text, keys)


cdef class ViewColumn(ArrayColumn):
    """Views, each of which holds a short value or points into one of the buffers."""

    cdef tuple buffers
    cdef size_t buffer_count
    cdef bint is_text

    def __cinit__(self, views, tuple buffers not None, bint is_text):
        self.hold(np.ascontiguousarray(views, f"V{VIEW}"))
        self.buffers = tuple([np.ascontiguousarray(buffer, np.uint8) for buffer in buffers])
        self.buffer_count, self.is_text = len(buffers), is_text

    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count):
        cdef ViewColumn part = ViewColumn(self.rows[start:start + count], (), self.is_text)
        part.buffers, part.buffer_count = self.buffers, self.buffer_count
        return part

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except NULL nogil:
        cdef uint8_t flags[GROUP]
        cdef bint has_gaps = self.find_gaps(start, count, flags), is_text = self.is_text
        cdef const uint8_t* view
        cdef void* buffer
        cdef size_t length, offset, size, readable = (self.length - start) * VIEW - 4
        cdef Py_ssize_t index
        for index in range(count):
            view = self.data + (start + index) * VIEW
            length = load32(view)
            if has_gaps and flags[index]:  # its view may point anywhere
                keys[index] = missing_key()
            elif length <= INSIDE_VIEW:
                keys[index] = value_key(view + 4, length, readable - index * VIEW, is_text)
            else:
                if load32(view + 8) >= self.buffer_count:
                    refuse_outside()
                buffer = item_at(self.buffers, load32(view + 8))
                offset, size = load32(view + 12), cnp.PyArray_DIM(<cnp.ndarray>buffer, 0)
                if offset + length > size:
                    refuse_outside()
                keys[index] = value_key(
                    <uint8_t*>cnp.PyArray_DATA(<cnp.ndarray>buffer) + offset, length, size - offset, is_text
                )
        return keys
