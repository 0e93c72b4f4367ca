"""Columns over Arrow's two layouts of text and bytes."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .array cimport ArrayColumn, padded_text_key
from ..base.bits cimport likely, load32, load64
from ..values.dictionary cimport GROUP
from ..values.keys cimport INLINE, Key, bytes_key, missing_key, text_key
from ..base.memory cimport Buffer, release, resize

cnp.import_array()

ctypedef fused Offset:
    int32_t
    int64_t


cdef enum:
    VIEW = 16  # bytes in a view: the length, and then the value or its prefix, buffer and offset
    INSIDE_VIEW = 12  # the longest value that a view holds itself


cdef object VIEW_DTYPE = np.dtype(f"V{VIEW}")


cdef inline Key value_key(const uint8_t* data, size_t length, size_t readable, bint is_text) noexcept nogil:
    """The key of a value that has this many readable bytes from its start."""
    if likely(is_text and readable >= 16):
        return padded_text_key(data, length)
    return text_key(data, length) if is_text else bytes_key(data, length)


cdef int refuse_outside() except -1 with gil:
    raise ValueError("the Arrow data is malformed: a string lies outside its buffer")


# For each length of text that fits inside a key: which of 16 bytes are text, and the tag.
cdef Key TEXT_BYTES[INLINE + 1]
cdef uint64_t TEXT_TAGS[INLINE + 1]
cdef int used
for used in range(INLINE + 1):
    TEXT_BYTES[used] = text_key(b"\xff" * 15, used)
    TEXT_TAGS[used] = TEXT_BYTES[used].high >> 56 << 56
    TEXT_BYTES[used].high ^= TEXT_TAGS[used]


cdef inline bint read_short_text(
    const Offset* offsets, Py_ssize_t count, const uint8_t* data, Py_ssize_t size, Key* keys
) noexcept nogil:
    """Check a whole group at once, and read it if every value fits inside its key."""
    cdef Py_ssize_t index
    cdef Offset length, lengths = 0
    for index in range(count):
        lengths |= offsets[index + 1] - offsets[index]
    if not (0 <= lengths <= INLINE and 0 <= offsets[0] <= offsets[count] <= size - 16):
        return False
    cdef const uint8_t* text
    for index in range(count):
        text, length = data + offsets[index], offsets[index + 1] - offsets[index]
        keys[index].low = load64(text) & TEXT_BYTES[length].low
        keys[index].high = load64(text + 8) & TEXT_BYTES[length].high | TEXT_TAGS[length]
    return True


cdef inline int read_offsets(
    const Offset* offsets, Py_ssize_t count, const uint8_t* data, size_t size, bint is_text, Key* keys
) except -1 nogil:
    cdef Py_ssize_t index
    cdef size_t start, end = offsets[0]
    if is_text and read_short_text(offsets, count, data, size, keys):
        return 0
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
        cdef int wanted = cnp.NPY_INT32 if offsets.itemsize == 4 else cnp.NPY_INT64
        self.hold(cnp.PyArray_FROM_OTF(offsets, wanted, cnp.NPY_ARRAY_IN_ARRAY))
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


cdef struct Span:
    const uint8_t* data
    size_t size


cdef class ViewColumn(ArrayColumn):
    """Views, each of which holds a short value or points into one of the buffers."""

    cdef tuple buffers
    cdef Buffer spans  # the views themselves, and then the buffers
    cdef bint is_text

    def __cinit__(self, views, tuple buffers not None, bint is_text):
        self.hold(np.ascontiguousarray(views, VIEW_DTYPE))
        self.buffers = tuple([np.ascontiguousarray(buffer, np.uint8) for buffer in buffers])
        self.is_text = is_text
        resize(&self.spans, 1 + len(buffers), sizeof(Span))
        for index, buffer in enumerate((self.rows, *self.buffers)):
            (<Span*>self.spans.data)[<size_t>index] = Span(<uint8_t*>cnp.PyArray_DATA(buffer), buffer.nbytes)

    def __dealloc__(self):
        release(&self.spans)

    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count):
        return ViewColumn(self.rows[start:start + count], self.buffers, self.is_text)

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except NULL nogil:
        cdef uint8_t flags[GROUP]
        cdef bint has_gaps = self.find_gaps(start, count, flags), is_text = self.is_text
        cdef const Span* spans = <Span*>self.spans.data
        cdef const uint8_t* views = self.data
        cdef size_t at, length, outside, span, offset, span_count = self.spans.size // sizeof(Span)
        cdef Py_ssize_t index
        for index in range(count):
            if has_gaps and flags[index]:  # its view may point anywhere
                keys[index] = missing_key()
                continue
            at = (start + index) * VIEW
            length = load32(views + at)
            # Masks, not a branch: addresses, for one, are about as long as a view holds.
            outside = -<size_t>(length > INSIDE_VIEW)
            span = (load32(views + at + 8) + 1) & outside
            offset = load32(views + at + 12) & outside | (at + 4) & ~outside
            if not likely(span < span_count and offset + length <= spans[span].size):
                refuse_outside()
            keys[index] = value_key(spans[span].data + offset, length, spans[span].size - offset, is_text)
        return keys
