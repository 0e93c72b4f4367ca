"""The interface of the stores, and the loop that feeds them a batch."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t

from ..columns.column cimport Column
from .cells cimport Weights, weights_from
from ..values.keys cimport Key
from ..base.memory cimport Buffer, release, resize
from ..base.signals cimport VALUES_BETWEEN_SIGNALS

cnp.import_array()


cdef enum:
    SLICE = 2048  # the ids of a few columns stay in the first-level cache
    MANY_JOINTS = 16
    LONG_SLICE = 32768  # many joints cannot all stay in cache, so each is given more rows at a go
    SCRATCH_IDS = 32 << 20


cdef void* data_of(cnp.ndarray array, int dtype, Py_ssize_t length) except NULL:
    if not (
        cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(array), dtype)
        and cnp.PyArray_ISCARRAY_RO(array)
        and cnp.PyArray_SIZE(array) == length
    ):
        raise ValueError(f"expected a contiguous array of {length} 64-bit numbers")
    return cnp.PyArray_DATA(array)


cdef class Store:
    cdef int configure(self, Py_ssize_t width, tuple joints, bint drop_missing) except -1:
        if self.joints is not None:
            raise TypeError("a store is configured once")
        for members in joints:
            if len(<tuple?>members) < 2 or not 0 <= min(members) <= max(members) < width:
                raise ValueError(f"{members} is no joint of {width} columns")
        self.width, self.joints, self.drop_missing = width, joints, drop_missing
        self.variable_count = width + len(joints)
        return 0

    def update(self, columns, cnp.ndarray weights=None, cnp.ndarray times=None):
        """Count equally long columns. Weights are int64 or float64 and not negative; times are int64."""
        cdef tuple batch = tuple(columns)
        cdef Py_ssize_t length = len(batch[0])
        if not self.busy:
            self.rows_counted = 0
        if len(batch) != self.width:
            raise ValueError(f"expected {self.width} columns, not {len(batch)}")
        for column in batch:
            if (<Column?>column).length != length:
                raise ValueError("the columns differ in length")
        if not length:
            return

        cdef Rows everything = Rows(length, Weights(NULL, NULL), NULL, NULL, 0, length)
        if weights is not None and cnp.PyArray_ISFLOAT(weights):
            everything.weights.floats = <double*>data_of(weights, cnp.NPY_FLOAT64, length)
        elif weights is not None:
            everything.weights.integers = <int64_t*>data_of(weights, cnp.NPY_INT64, length)
        if times is not None:
            everything.times = <int64_t*>data_of(times, cnp.NPY_INT64, length)
        cdef double weight = length if weights is None else weights.sum(dtype=float)

        cdef Buffer scratch = Buffer(NULL, NULL, 0)
        cdef Py_ssize_t runs = self.variable_count + 1
        everything.stride = LONG_SLICE if len(self.joints) > MANY_JOINTS else SLICE
        everything.stride = min(length, everything.stride, 64 + SCRATCH_IDS // runs)
        begin_change(self)
        try:
            self.admit(everything.weights.floats != NULL, weight, times is not None)
            resize(&scratch, runs * everything.stride, 4)
            everything.ids = <uint32_t*>scratch.data
            while self.rows_counted < length:
                if length * runs <= SLICE:  # too little work to be worth handing over the GIL
                    add_slices(self, batch, &everything)
                else:
                    with nogil:
                        add_slices(self, batch, &everything)
                    PyErr_CheckSignals()
                    if self.stop is not None and self.stop.is_set():
                        break
        finally:
            self.wasted += min(everything.stride, length - self.rows_counted)
            self.busy = False
            release(&scratch)

    def check(self, bint is_float, double weight, bint has_times):
        """Refuse now what would be refused in the middle of several updates that weigh this much in all."""
        begin_change(self)
        try:
            self.admit(is_float, weight, has_times)
        finally:
            self.busy = False

    def refresh(self):
        """Catch up with the wall clock, before reading."""
        self.settle()

    def entropy(self, Py_ssize_t variable):
        """The plug-in entropy in bits."""
        self.check_variable(variable)
        return self.entropy_of(variable)

    cdef int check_variable(self, Py_ssize_t variable) except -1:
        if not 0 <= variable < self.variable_count:
            raise IndexError(f"there is no variable {variable}")
        return 0

    cdef int admit(self, bint is_float, double weight, bint has_times) except -1:
        raise NotImplementedError

    cdef int add_row(
        self, const Key* keys, const int* spellings, Weights weight, const int64_t* time
    ) except -1:
        raise NotImplementedError

    cdef int add_slice(self, tuple columns, Py_ssize_t start, Rows* rows) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int settle(self) except -1:
        return 0

    cdef bint add_known(self, Key key, int spellings) noexcept:
        return False

    cdef double ready_entropy(self, Py_ssize_t variable) noexcept:
        return -1

    cdef double entropy_of(self, Py_ssize_t variable) except -1:
        raise NotImplementedError


cdef int add_slices(Store store, tuple columns, const Rows* everything) except -1 nogil:
    """Go on from store.rows_counted, until the end or until it is time to look for Ctrl-C."""
    cdef Rows rows = everything[0]
    cdef Py_ssize_t pause = store.rows_counted + 1 + VALUES_BETWEEN_SIGNALS // store.variable_count
    while store.rows_counted < min(everything.count, pause):
        rows.count = min(rows.stride, everything.count - store.rows_counted)
        rows.weights = weights_from(everything.weights, store.rows_counted)
        if everything.times:
            rows.times = everything.times + store.rows_counted
        store.add_slice(columns, store.rows_counted, &rows)
        store.rows_counted += rows.count
    return 0
