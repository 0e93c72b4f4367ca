from libc.stdint cimport int64_t, uint32_t

from .cells cimport Weights
from ..values.keys cimport Key


# A slice of rows on its way from keys to counts.
cdef struct Rows:
    Py_ssize_t count
    Weights weights
    const int64_t* times  # nanoseconds, or NULL
    uint32_t* ids  # scratch: a run for each variable, and one more
    Py_ssize_t stride  # from one run to the next
    Py_ssize_t expected  # rows in the whole update


# The interface of every kind of accumulator. Variables are numbered: first each column, then each
# joint. A store has no lock, and a call that fails leaves a prefix of whole rows counted.
cdef class Store:
    cdef readonly Py_ssize_t width
    cdef readonly tuple joints  # for each, the positions of its columns
    cdef readonly Py_ssize_t variable_count
    cdef readonly bint drop_missing
    cdef readonly bint takes_fractions
    # A change is under way, which a value's __eq__ or a signal handler must not disturb. Wherever those can
    # run, the store holds whole rows and can be copied, but other reads may rearrange it.
    cdef readonly bint busy
    cdef Py_ssize_t wasted  # rows that may have left a value without a count; Decay resets it
    cdef public object stop  # None, or an event that ends an update early, where signals do not reach
    cdef readonly Py_ssize_t rows_counted  # by the last update
    cdef readonly Py_ssize_t last_variable  # the one being worked on when a call failed

    cdef int configure(self, Py_ssize_t width, tuple joints, bint drop_missing) except -1
    # Refuses, before anything changes, rows of this total weight with or without times.
    cdef int admit(self, bint is_float, double weight, bint has_times) except -1
    # One admitted row. A row's spellings come one for each column.
    cdef int add_row(
        self, const Key* keys, const int* spellings, Weights weight, const int64_t* time
    ) except -1
    # Admitted rows of a tuple of Column: all of them, or on an error none.
    cdef int add_slice(self, tuple columns, Py_ssize_t start, Rows* rows) except -1 nogil
    # Catches up with the wall clock. The caller does it once before the reads that belong together.
    cdef int settle(self) except -1
    # NaN if it takes a reader: for a sketch, or for a backlog in the middle of a change.
    cdef double entropy_of(self, Py_ssize_t variable) except -1
    # Shortcuts that neither allocate nor run Python code. They return False, or -1, to decline.
    cdef bint add_known(self, Key key, int spellings) noexcept  # one event of the only column
    cdef double ready_entropy(self, Py_ssize_t variable) noexcept
    cdef int check_variable(self, Py_ssize_t variable) except -1


cdef inline int begin_change(Store store) except -1:
    if store.busy:
        raise RuntimeError("an accumulator cannot be changed from inside one of its own changes")
    store.busy = True
    return 0
