"""A column over Python objects."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .bits cimport load64, prefetch
from .columns cimport Column
from .dictionary cimport GROUP, Dictionary
from .keys cimport AS_INT, INLINE, Key, missing_key, text_key
from .objects cimport key_from_object

cnp.import_array()


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* value)
    bint PyLong_CheckExact(PyObject* value)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)
    PyObject** PySequence_Fast_ITEMS(object items)


cdef enum:
    AHEAD = 24  # how many objects are on their way from memory


cdef inline bint read_ascii(PyObject* value, Key* key) noexcept:
    if not (PyUnicode_CheckExact(value) and PyUnicode_IS_COMPACT_ASCII(value)):
        return False
    cdef const uint8_t* text = <uint8_t*>PyUnicode_DATA(value)
    cdef size_t length = PyUnicode_GET_LENGTH(value), front = min(length, <size_t>8)
    if length == 0 or length > INLINE:
        key[0] = text_key(text, length)
        return True
    # The same key without branches on the length: the object's header makes it safe to read before the text.
    key.low = load64(text + front - 8) >> (64 - 8 * front)
    key.high = load64(text + length - 8) >> (-8 * length & 63) & -<uint64_t>(length > 8)
    key.high |= <uint64_t>length << 56
    return True


# Borrowed references to some of a column's items. They are good until any Python code runs.
cdef struct Items:
    char* first
    Py_ssize_t stride
    Py_ssize_t left  # how many there are from first on


cdef inline PyObject* item(Items items, Py_ssize_t index) noexcept:
    cdef char* upcoming = (<char**>(items.first + min(index + AHEAD, items.left - 1) * items.stride))[0]
    prefetch(upcoming)
    prefetch(<char*>(<size_t>upcoming + 56))  # where a short string's text is
    cdef PyObject* value = (<PyObject**>(items.first + index * items.stride))[0]
    return value if value != NULL else <PyObject*>None


cdef bint all_text(Items items, Py_ssize_t count, Key* keys) noexcept:
    cdef Py_ssize_t index
    cdef PyObject* value
    for index in range(count):
        value = item(items, index)
        if not read_ascii(value, keys + index):
            if value != <PyObject*>None:
                return False
            keys[index] = missing_key()
    return True


cdef bint all_integers(Items items, Py_ssize_t count, int64_t* integers) except -1:
    cdef Py_ssize_t index
    cdef PyObject* value
    cdef int overflow
    for index in range(count):
        value = item(items, index)
        if not PyLong_CheckExact(value):
            return False
        integers[index] = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        if overflow:
            return False
    return True


cdef class ObjectColumn(Column):
    """The items of a list, a tuple or an object array, read in place. Other iterables are copied."""

    cdef object source
    cdef bint is_array
    cdef Py_ssize_t offset
    cdef list keep_alive  # what the last keys point into, should another thread change the source

    def __cinit__(self, items):
        if cnp.PyArray_CheckExact(items) and cnp.PyArray_TYPE(items) == cnp.NPY_OBJECT:
            self.is_array = cnp.PyArray_NDIM(items) == 1 and cnp.PyArray_ISALIGNED(items)
        self.source = items if self.is_array or type(items) is list or type(items) is tuple else list(items)
        self.length = len(self.source)
        self.holds_objects = True

    cdef Items borrow(self, Py_ssize_t start, Py_ssize_t count) except *:
        cdef Items items
        start += self.offset
        items.left = len(self.source) - start
        if items.left < count:
            raise RuntimeError("the list became shorter while it was being counted")
        if self.is_array:
            items.first, items.stride = cnp.PyArray_BYTES(self.source), cnp.PyArray_STRIDE(self.source, 0)
        else:
            items.first, items.stride = <char*>PySequence_Fast_ITEMS(self.source), sizeof(PyObject*)
        items.first += start * items.stride
        return items

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1:
        cdef Py_ssize_t index
        cdef list group = [None] * count
        self.keep_alive = [group]
        cdef Items items = self.borrow(start, count)
        for index in range(count):
            group[index] = <object>item(items, index)
        cdef PyObject** values = PySequence_Fast_ITEMS(group)
        for index in range(count):
            if not read_ascii(values[index], keys + index):
                key_from_object(<object>values[index], keys + index, &self.spellings, self.keep_alive)
        return 0

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        with gil:
            self.read(start, count, scratch)
        return scratch

    cdef int encode_items(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1:
        cdef Key keys[GROUP]
        cdef int64_t integers[GROUP]
        cdef Items items = self.borrow(start, count)
        # Interning text and integers runs no Python code, so those need no references of their own.
        if all_integers(items, count, integers):
            self.spellings |= AS_INT
            return dictionary.intern_integers(integers, count, ids, self.length)
        if not all_text(items, count, keys):
            self.read(start, count, keys)
        return dictionary.intern(keys, count, ids)

    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        with gil:
            return self.encode_items(dictionary, start, count, ids)

    cdef int encode_rows(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        with gil:  # once, and not for every group
            return Column.encode_rows(self, dictionary, start, count, ids)

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        cdef ObjectColumn part = ObjectColumn(self.source)
        part.offset, part.length = self.offset + start, count
        return part

    def tolist(self):
        return list(self.source[self.offset:self.offset + self.length])
