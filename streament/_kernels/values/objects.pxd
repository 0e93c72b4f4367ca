from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint64_t

from ..base.bits cimport load64
from .keys cimport INLINE, Key, text_key


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* value)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)


# Writes the key of a Python value, and adds the Spelling of a number to spellings.
# The key may point into the value, or into a stand-in that is appended to keep_alive.
cdef int key_from_object(object value, Key* key, int* spellings, list keep_alive) except -1
# The key of a hashable object as it is, compared as a dict would.
cdef int key_from_identity(object value, Key* key) except -1

cdef object object_from_key(const Key* key, int spellings)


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
