"""Fingerprints of values."""

from libc.stdint cimport uint64_t

from .keys cimport OBJECT, Key, hash_key, is_missing, scalar_key, tag_of
from .objects cimport key_from_object

from .portable import portable_form

FINGERPRINT_VERSION = 1


cdef inline uint64_t of_plain_key(Key key) noexcept nogil:
    # The seeds are the first digits of the fractions of pi and e.
    return finished(hash_key(key, 0x243F6A8885A308D3ULL, 0xB7E151628AED2A6AULL), is_missing(key))


cdef int fingerprint_keys(const Key* keys, Py_ssize_t count, uint64_t* fingerprints) except -1 nogil:
    cdef Py_ssize_t row
    cdef bint has_objects = False
    for row in range(count):
        fingerprints[row] = of_plain_key(keys[row])
        has_objects |= tag_of(keys[row]) == OBJECT
    return replace_objects(keys, count, fingerprints) if has_objects else 0


cdef int replace_objects(const Key* keys, Py_ssize_t count, uint64_t* fingerprints) except -1 with gil:
    cdef Py_ssize_t row
    cdef int is_local = 0
    for row in range(count):
        if tag_of(keys[row]) == OBJECT:
            is_local |= of_object(<object><void*><size_t>keys[row].low, fingerprints + row)
    return is_local


cdef int of_object(object value, uint64_t* fingerprint) except -1:
    form = value if type(value) is tuple else portable_form(value)
    if form is None:
        fingerprint[0] = of_plain_key(scalar_key(OBJECT >> 1, hash(value)))
        return 1
    cdef bint ordered = isinstance(form, tuple)
    cdef uint64_t part, combined = ordered
    cdef int is_local = 0
    for item in form:
        is_local |= of_value(item, &part)
        combined = followed_by(combined, part) if ordered else combined + part
    fingerprint[0] = finished(combined + len(form), 0)
    return is_local


cdef int of_value(object value, uint64_t* fingerprint) except -1:
    cdef Key key
    cdef int spellings = 0
    cdef list keep_alive = []
    key_from_object(value, &key, &spellings, keep_alive)
    return fingerprint_keys(&key, 1, fingerprint)


def fingerprint(value):
    cdef uint64_t bits
    of_value(value, &bits)
    return bits
