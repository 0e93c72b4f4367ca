cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t

from .cells cimport CellCounts
from ..values.dictionary cimport Dictionary
from ..values.keys cimport SHORT_BYTES
from ..base.memory cimport Buffer


cdef enum:
    PAIR_TAG = SHORT_BYTES + 8  # a tuple's key is the bytes of its ids


# The counts of a tuple of columns, keyed by the columns' ids. A pair that is small or well filled is
# a grid, where a cell is first * stride + second. Otherwise a dictionary gives each tuple its cell.
@cython.final
cdef class JointCounts(CellCounts):
    cdef Buffer members  # of Py_ssize_t: the columns' positions
    cdef Py_ssize_t arity
    cdef Py_ssize_t height, stride  # of the grid
    cdef Dictionary hashed  # None for a grid
    cdef Py_ssize_t review_at  # the size at which a hashed pair is next considered for a grid
    cdef bint is_deferred  # the rows at hand go to a backlog, and not to the cells
    cdef Buffer packed  # scratch: a group of rows' ids, row by row

    # Makes room for ids below these sizes. It may renumber the cells; spare_cells more may go to a grid.
    cdef int fit(self, Py_ssize_t first, Py_ssize_t second, Py_ssize_t spare_cells) except -1 nogil
    # The cell of each row, where the ids of the column at position p begin at ids + p * id_stride.
    # It changes no count, and fails only on a tuple that is new to a hashed joint.
    cdef int locate(
        self, const uint32_t* ids, Py_ssize_t id_stride, Py_ssize_t count, uint32_t* cells
    ) except -1 nogil
    # For each occupied cell of other, its cell here. id_maps[p] translates the ids of column p;
    # NULL leaves all ids as they are.
    cdef int translate(self, JointCounts other, const Buffer* id_maps, uint32_t* cells) except -1 nogil
    cdef uint32_t member_id(self, Py_ssize_t cell, Py_ssize_t member) noexcept nogil
    # For each column, an array of the ids in these uint32 cells.
    cdef tuple ids_of(self, cnp.ndarray cells)
    # The cell of one id for each column, or -1. room is as for Dictionary.find_within.
    cdef int64_t find(self, list ids, size_t room) except -2


cdef inline Py_ssize_t member_at(JointCounts joint, Py_ssize_t member) noexcept nogil:
    return (<Py_ssize_t*>joint.members.data)[member]


cdef JointCounts new_joint(tuple members)
