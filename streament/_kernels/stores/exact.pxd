from libc.stdint cimport int64_t, uint32_t

from ..base.bits cimport item_at
from .cells cimport CellCounts, Summary, Weights
from ..values.dictionary cimport Dictionary, known_id
from ..values.keys cimport Key
from ..base.memory cimport Buffer
from .store cimport Rows, Store
from ..formulas.terms cimport Compensated


# Exact counts, integer or float. Counting has two steps: locate() may fail but changes no count, and
# apply() cannot fail. So a dictionary may hold values whose count is 0, and readers pass over them.
cdef class ExactStore(Store):
    cdef readonly tuple dictionaries  # one for each column
    cdef tuple counts  # one for each variable
    cdef readonly bint is_float
    cdef bint is_frugal  # it would rather save memory than time
    cdef int64_t integer_total  # of all rows, complete or not
    cdef Compensated float_total
    cdef Buffer row_ids  # Rows.ids for add_row

    # Runs before the ids of new rows are looked up: the only time that ids may be renumbered.
    cdef int tidy(self) except -1 nogil
    # Counts rows whose column ids are in place.
    cdef int record(self, Rows* rows) except -1 nogil
    cdef int locate(self, Rows* rows) except -1 nogil
    # Counts some of the located rows, with these weights in place of their own.
    cdef void apply(self, Rows* rows, Py_ssize_t start, Py_ssize_t count, Weights weights) noexcept nogil
    # Takes counted rows away again.
    cdef void retract(
        self, const uint32_t* ids, Py_ssize_t stride, Py_ssize_t count, const int64_t* weights
    ) noexcept nogil
    cdef void make_float(self) noexcept nogil
    # Adds other's counts, times factor if they are floats: all of them, or on an error none.
    # Returns a tuple of arrays: for each column, the new id of each of other's counted ids.
    cdef tuple add_store(self, ExactStore other, double factor)
    # The same, with a step before any count changes that may add what it needs to prepared.
    cdef tuple add_prepared(self, ExactStore other, double factor, list prepared)
    cdef int prepare_addition(self, ExactStore other, bint is_busy, tuple new_ids, list prepared) except -1
    cdef Summary* summary_of(self, Py_ssize_t variable) except NULL
    cpdef catch_up(self)
    # Drops the values whose count is 0, and returns the new ids as add_store does.
    cdef tuple compact(self)
    # The most entries in any dictionary.
    cdef Py_ssize_t most_entries(self) noexcept nogil
    # What stored counts must be multiplied by.
    cdef double scale(self) noexcept nogil
    cdef size_t footprint(self) noexcept nogil
    # How much more memory a read may leave in use.
    cdef size_t room(self) noexcept nogil


cdef inline int64_t known_cell(ExactStore store, Key key, int spellings) noexcept nogil:
    """For add_known: the cell that a value of the first column already has, or -1."""
    cdef int64_t cell = known_id(<Dictionary>item_at(store.dictionaries, 0), key, spellings)
    if store.is_float or store.integer_total >> 62 or cell >= (<CellCounts>item_at(store.counts, 0)).size:
        return -1
    return cell
