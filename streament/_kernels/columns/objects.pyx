"""A column over Python objects."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from .array cimport padded_text_key
from ..base.bits cimport prefetch
from .column cimport Column
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport AS_INT, LONG_TEXT, Key, bytes_of, is_indirect, length_of, long_key, tag_of
from ..base.memory cimport Buffer, release, reserve
from ..values.objects cimport key_from_object, read_ascii
from ..base.utf8 cimport to_utf8

cnp.import_array()


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* value)
    bint PyFloat_CheckExact(PyObject* value)
    bint PyLong_CheckExact(PyObject* value)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    bint PyUnicode_IS_COMPACT(PyObject* text)
    int PyUnicode_KIND(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)
    PyObject** PySequence_Fast_ITEMS(object items)


cdef enum:
    AHEAD = 96  # how many objects are on their way from memory
    LONGEST_ENCODED = 128  # characters of a string that is encoded here; Python encodes longer ones


cdef inline Py_ssize_t encode_text(PyObject* text, uint8_t* out) noexcept:
    """Write a short string as UTF-8 and return its length, or -1. Python would leave a copy in the string."""
    if not PyUnicode_IS_COMPACT(text) or PyUnicode_GET_LENGTH(text) > LONGEST_ENCODED:
        return -1
    if PyUnicode_KIND(text) == 1:
        return to_utf8(<const uint8_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), out)
    if PyUnicode_KIND(text) == 2:
        return to_utf8(<const uint16_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), out)
    return to_utf8(<const uint32_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), out)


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


cdef bint all_inline(const Key* keys, Py_ssize_t count) noexcept:
    cdef Key together = Key(0, 0)
    cdef Py_ssize_t index
    for index in range(count):
        together.high |= keys[index].high
    return not is_indirect(together)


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
    cdef bint needs_references  # a guess from the last group, which saves reading the next one twice
    cdef Buffer utf8  # the last keys' text, where it is not ASCII

    def __cinit__(self, items):
        if cnp.PyArray_CheckExact(items) and cnp.PyArray_TYPE(items) == cnp.NPY_OBJECT:
            self.is_array = cnp.PyArray_NDIM(items) == 1 and cnp.PyArray_ISALIGNED(items)
        self.source = items if self.is_array or type(items) is list or type(items) is tuple else list(items)
        self.length = len(self.source)
        self.holds_objects = True

    def __dealloc__(self):
        release(&self.utf8)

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

    cdef bint read_items(self, Items items, Py_ssize_t count, Key* keys, bint owned) except -1:
        """Unless the items are owned, give up and return False at the first that could run Python code."""
        cdef Py_ssize_t index, length
        cdef PyObject* value
        cdef uint8_t* out = NULL
        cdef size_t room = count * 4 * LONGEST_ENCODED + 16
        for index in range(count):
            value = item(items, index)
            if read_ascii(value, keys + index):
                continue
            if PyUnicode_CheckExact(value):
                if out == NULL:
                    if self.utf8.size < room and not owned:  # the allocator may run Python code
                        return False
                    reserve(&self.utf8, room, 1)
                    out = <uint8_t*>self.utf8.data
                length = encode_text(value, out)
                if length >= 0:
                    keys[index] = long_key(LONG_TEXT, out, length)
                    out += length
                    continue
            if not (owned or value == <PyObject*>None or PyFloat_CheckExact(value)):
                return False
            key_from_object(<object>value, keys + index, &self.spellings, self.keep_alive)
        if out != NULL:  # afterwards, since a load stalls on bytes that were only just stored
            for index in range(count):
                if tag_of(keys[index]) == LONG_TEXT:
                    keys[index] = padded_text_key(bytes_of(keys + index), length_of(keys[index]))
        return True

    cdef Items own(self, Py_ssize_t start, Py_ssize_t count) except *:
        """Items that stay good until the next call."""
        cdef Py_ssize_t index
        cdef list group = [None] * count
        self.keep_alive = [group]
        cdef Items items = self.borrow(start, count)
        for index in range(count):
            group[index] = <object>item(items, index)
        return Items(<char*>PySequence_Fast_ITEMS(group), sizeof(PyObject*), count)

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        with gil:
            self.read_items(self.own(start, count), count, scratch, True)
        return scratch

    cdef int encode_items(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1:
        cdef Key keys[GROUP]
        cdef int64_t integers[GROUP]
        # Integers, and keys that hold their whole value, need no references to the items.
        if all_integers(self.borrow(start, count), count, integers):
            self.spellings |= AS_INT
            return dictionary.intern_integers(integers, count, ids, self.length)
        if not self.needs_references:
            self.needs_references = not (
                self.read_items(self.borrow(start, count), count, keys, False) and all_inline(keys, count)
            )
        if self.needs_references:
            self.read_items(self.own(start, count), count, keys, True)
            self.needs_references = not all_inline(keys, count)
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

    def only_type(self):
        """The type of all items that are not None, or None if they have several."""
        cdef Items items = self.borrow(0, self.length)
        cdef PyObject* kind = <PyObject*>None
        cdef PyObject* value
        cdef Py_ssize_t index
        for index in range(self.length):
            value = item(items, index)
            if <PyObject*>value.ob_type != kind and value != <PyObject*>None:
                if kind != <PyObject*>None:
                    return None
                kind = <PyObject*>value.ob_type
        return <object>kind

    def tolist(self):
        return list(self.source[self.offset:self.offset + self.length])
