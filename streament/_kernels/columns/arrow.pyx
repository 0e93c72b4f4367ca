"""Arrow's C data and stream interfaces: the structs, with their buffers as NumPy arrays."""

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.object cimport PyTypeObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint8_t

from ..base.bits cimport load32

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    cnp.ndarray PyArray_NewFromDescr(
        PyTypeObject* kind, cnp.dtype item, int dimensions, cnp.npy_intp* shape, cnp.npy_intp* strides,
        void* data, int flags, void* parent
    )


# The three layouts are fixed by the Arrow specification.
cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags
    int64_t n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data


cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const void** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data


cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil
    const char* (*get_last_error)(ArrowArrayStream*) noexcept nogil
    void (*release)(ArrowArrayStream*) noexcept nogil
    void* private_data


@cython.final
cdef class Field:
    """A copy of a schema."""

    cdef readonly str format, name, extension
    cdef readonly list children
    cdef readonly Field dictionary
    cdef public object last_dictionary  # for the reader: chunks often share one


cdef Field copy_schema(const ArrowSchema* schema):
    cdef Field field = Field.__new__(Field)
    field.format = schema.format.decode()
    field.name = schema.name.decode() if schema.name != NULL else ""
    if schema.metadata != NULL:
        field.extension = extension_name(<const uint8_t*>schema.metadata)
    field.children = [copy_schema(schema.children[index]) for index in range(schema.n_children)]
    if schema.dictionary != NULL:
        field.dictionary = copy_schema(schema.dictionary)
    return field


cdef str extension_name(const uint8_t* metadata):
    """Metadata is a count of pairs, and then each key and value after its length."""
    cdef const uint8_t* key = metadata + 4
    cdef const uint8_t* value
    for _ in range(load32(metadata)):
        value = key + 4 + load32(key)
        if key[4:4 + load32(key)] == b"ARROW:extension:name":
            return value[4:4 + load32(value)].decode()
        key = value + 4 + load32(value)
    return None


@cython.final
cdef class Export:
    """Owns an array that a stream gave."""

    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


@cython.final
cdef class Array:
    """Some rows of an array. Whatever it hands out keeps the array's memory alive."""

    cdef const ArrowArray* array
    cdef object owner
    cdef readonly Py_ssize_t offset, length, buffer_count

    def slice(self, Py_ssize_t start, Py_ssize_t count):
        if not (0 <= start and 0 <= count <= self.length - start):
            raise ValueError("the Arrow data is malformed: a column is shorter than its table")
        cdef Array part = wrap(self.array, self.owner)
        part.offset, part.length = self.offset + start, count
        return part

    def child(self, Py_ssize_t index):
        return wrap(self.array.children[index] if 0 <= index < self.array.n_children else NULL, self.owner)

    def dictionary(self):
        return wrap(self.array.dictionary, self.owner)

    def shares_rows_with(self, Array other not None):
        """Whether both are the same rows of the same memory."""
        return (
            (self.offset, self.length, self.buffer_count) == (other.offset, other.length, other.buffer_count)
            and self.array.n_children == 0
            and self.array.dictionary == NULL
            and all([self.array.buffers[at] == other.array.buffers[at] for at in range(self.buffer_count)])
        )

    cpdef buffer(self, Py_ssize_t index, dtype, Py_ssize_t count, Py_ssize_t skip=0):
        """Items of a buffer, read-only."""
        if count == 0:
            return np.empty(0, dtype)
        if not 0 <= index < self.buffer_count or self.array.buffers[index] == NULL:
            raise ValueError("the Arrow data is malformed: a buffer is absent")
        cdef cnp.dtype item = np.dtype(dtype)
        cdef cnp.npy_intp size = count
        cdef char* first = <char*>self.array.buffers[index] + skip * item.itemsize
        Py_INCREF(item)  # the new array takes this reference
        items = PyArray_NewFromDescr(<PyTypeObject*>cnp.ndarray, item, 1, &size, NULL, first, 0, NULL)
        cnp.set_array_base(items, self.owner)
        return items

    def items(self, dtype, Py_ssize_t extra=0):
        """The item of each row, and extra more."""
        return self.buffer(1, dtype, self.length + extra, self.offset)

    def bits(self, Py_ssize_t index):
        """The bit of each row in a buffer, as booleans."""
        cdef Py_ssize_t skip = self.offset % 8
        packed = self.buffer(index, np.uint8, (skip + self.length + 7) // 8, self.offset // 8)
        return np.unpackbits(packed, bitorder="little")[skip:skip + self.length].view(bool)

    cdef bint may_have_nulls(self) noexcept:
        return self.array.null_count != 0 and self.buffer_count > 0 and self.array.buffers[0] != NULL

    def validity(self):
        """The bitmap, in which the first row is bit offset, or None if every row is present."""
        if self.may_have_nulls():
            return self.buffer(0, np.uint8, (self.offset + self.length + 7) // 8)

    def nulls(self):
        """Whether each row is null, or None if every row is present."""
        if self.may_have_nulls():
            return ~self.bits(0)


cdef Array wrap(const ArrowArray* array, object owner):
    if array == NULL or array.release == NULL:
        raise ValueError("the Arrow data is malformed: an array is absent or was already released")
    cdef Array wrapped = Array.__new__(Array)
    wrapped.array, wrapped.owner = array, owner
    wrapped.offset, wrapped.length, wrapped.buffer_count = array.offset, array.length, array.n_buffers
    return wrapped


@cython.final
cdef class Stream:
    """An iterator of arrays. The capsule releases the stream."""

    cdef object capsule
    cdef ArrowArrayStream* stream

    def __cinit__(self, capsule):
        self.capsule = capsule
        self.stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        if self.stream.release == NULL:
            raise ValueError("the Arrow stream was already read")

    cdef int check(self, int code) except -1:
        if code == 0:
            return 0
        cdef const char* message = self.stream.get_last_error(self.stream)
        cause = message.decode("utf-8", "replace") if message != NULL else "no cause was given"
        raise OSError(code, f"the Arrow stream failed: {cause}")

    cdef Field field(self):
        cdef ArrowSchema schema
        self.check(self.stream.get_schema(self.stream, &schema))
        try:
            return copy_schema(&schema)
        finally:
            schema.release(&schema)

    def __iter__(self):
        return self

    def __next__(self):
        cdef Export batch = Export.__new__(Export)
        cdef int code
        with nogil:  # the producer may wait for threads that need it
            code = self.stream.get_next(self.stream, &batch.array)
        self.check(code)
        if batch.array.release == NULL:
            raise StopIteration
        return wrap(&batch.array, batch)


def open_arrow(source):
    """The type of an object that exports Arrow data, and an iterator of its arrays."""
    if hasattr(source, "__arrow_c_array__"):
        schema, array = source.__arrow_c_array__()
        field = copy_schema(<ArrowSchema*>PyCapsule_GetPointer(schema, "arrow_schema"))
        return field, iter([wrap(<ArrowArray*>PyCapsule_GetPointer(array, "arrow_array"), array)])
    cdef Stream stream = Stream(source.__arrow_c_stream__())
    return stream.field(), stream
