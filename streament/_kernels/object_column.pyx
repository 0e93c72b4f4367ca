"""A column over Python objects."""

from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint32_t

from .bits cimport prefetch
from .columns cimport Column
from .dictionary cimport Dictionary
from .keys cimport Key, text_key
from .objects cimport key_from_object


cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)
    void* PyUnicode_DATA(object text)
    PyObject** PySequence_Fast_ITEMS(object items)


cdef class ObjectColumn(Column):
    """The items of a list or a tuple."""

    cdef object items
    cdef Py_ssize_t offset
    cdef list keep_alive  # what the last keys point into, should another thread change the list

    def __cinit__(self, items):
        self.items = items if type(items) is list or type(items) is tuple else list(items)
        self.length = len(self.items)
        self.holds_objects = True

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1:
        cdef Py_ssize_t index
        start += self.offset
        if len(self.items) < start + count:
            raise RuntimeError("the list became shorter while it was being counted")
        cdef PyObject** upcoming = PySequence_Fast_ITEMS(self.items) + start
        for index in range(count, min(2 * count, len(self.items) - start)):
            prefetch(upcoming[index])
        group = self.items[start:start + count]
        self.keep_alive = [group]
        cdef PyObject** values = PySequence_Fast_ITEMS(group)
        for index in range(count):
            if type(<object>values[index]) is str and PyUnicode_IS_COMPACT_ASCII(<object>values[index]):
                keys[index] = text_key(
                    <uint8_t*>PyUnicode_DATA(<object>values[index]),
                    PyUnicode_GET_LENGTH(<object>values[index]),
                )
            else:
                key_from_object(<object>values[index], keys + index, &self.spellings, self.keep_alive)
        return 0

    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil:
        with gil:
            self.read(start, count, scratch)
        return scratch

    cdef int encode_rows(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        with gil:  # once, and not for every group
            return Column.encode_rows(self, dictionary, start, count, ids)

    cdef Column window(self, Py_ssize_t start, Py_ssize_t count):
        cdef ObjectColumn part = ObjectColumn(self.items)
        part.offset, part.length = self.offset + start, count
        return part

    def tolist(self):
        return list(self.items[self.offset:self.offset + self.length])
