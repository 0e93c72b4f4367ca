from libc.stdint cimport uint32_t

from ..values.arena cimport Arena
from ..values.dictionary cimport Dictionary
from ..values.keys cimport Key
from ..base.memory cimport Buffer


# The column batch that every format and container ends in. One thread reads a column at a time;
# slice() gives another thread its own.
cdef class Column:
    cdef Py_ssize_t length
    cdef public int spellings
    # None, or a function that gives a value as its container would: in its zone, say, which a key lacks.
    cdef public object box
    cdef readonly bint holds_objects  # reading it takes the GIL, so threads gain nothing

    # The keys of at most GROUP rows, in scratch or elsewhere, valid until the next call.
    cdef const Key* keys(self, Py_ssize_t start, Py_ssize_t count, Key* scratch) except NULL nogil
    # The ids of at most GROUP rows.
    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil
    # The ids of any number of rows.
    cdef int encode_rows(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil
    cdef Column window(self, Py_ssize_t start, Py_ssize_t count)


cdef class KeyColumn(Column):
    cdef Buffer buffer  # of Key
    cdef Arena arena  # holds the values that extend() copied
    cdef object lender  # keeps alive what other indirect keys point to
