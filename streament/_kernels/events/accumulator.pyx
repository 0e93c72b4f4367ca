"""The calls that are made once per event. Histogram and Profile inherit them, for speed."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from ..stores.cells cimport Weights
from ..base.lock cimport Lock
from ..values.keys cimport Key, is_missing
from ..values.objects cimport key_from_object, read_ascii
from ..columns.records cimport check_width, field_of
from ..stores.store cimport Store, begin_change

from ..times.instants import instant
from ..stores.weights import checked_weights


cdef Py_ssize_t FEW_ROWS = 2048
cdef object ONE = 1
cdef object TWO = 2
cdef object PLUGIN = "plugin"


cdef class Events:
    cdef public Store _store
    cdef readonly Lock _lock

    def __cinit__(self):
        self._lock = Lock.__new__(Lock)

    cdef inline int count_row(self, const Key* keys, const int* spellings, weight, time) except -1:
        cdef Weights weights = Weights(NULL, NULL)
        cdef int64_t integer = 1, nanoseconds = 0
        cdef double fraction = 1
        cdef Store store
        if weight is not ONE:
            if not (type(weight) is int and 0 <= weight < 2**53 or is_plain_fraction(weight)):
                weight = checked_weights([weight]).item()
            fraction = weight
            if type(weight) is int:
                integer, weights.integers = weight, &integer
            else:
                weights.floats = &fraction
        if time is not None:
            nanoseconds = instant(time)

        self._lock.enter()
        try:
            store = <Store?>self._store
            begin_change(store)
            try:
                store.admit(weights.floats != NULL, fraction, time is not None)
                return store.add_row(keys, spellings, weights, NULL if time is None else &nanoseconds)
            finally:
                store.busy = False
        except MemoryError as error:
            raise self._out_of_memory(error, self._store) from None
        finally:
            self._lock.leave()

    def _count_few(self, tuple columns):
        """Count a short batch without ceremony. False means that nothing changed, for any reason."""
        self._lock.enter()
        cdef Store store = self._store
        try:
            if store.busy or len(columns[0]) > FEW_ROWS:
                return False
            store.update(columns)
            return True
        except Exception:
            if store.rows_counted:
                raise
            return False
        finally:
            self._lock.leave()

    cdef inline bint is_idle(self) noexcept:
        """Work that runs no Python code then needs no lock, because it never lets go of the GIL."""
        return self._lock.depth == 0 and self._store is not None

    cdef inline double plugin_bits(self, Py_ssize_t variable) except -1:
        cdef double bits = self._store.ready_entropy(variable) if self.is_idle() else -1
        return bits if bits >= 0 else self.locked_bits(variable)

    cdef double locked_bits(self, Py_ssize_t variable) except -1:
        self._lock.enter()
        try:
            (<Store?>self._store).settle()
            return self._store.entropy_of(variable)
        finally:
            self._lock.leave()


cdef inline bint is_plain_fraction(weight) except -1:
    return type(weight) is float and 0 < <double>weight < 1e15 and <double>weight != <int64_t><double>weight


cdef class ValueEvents(Events):
    def add(self, x, weight=ONE, time=None):
        """Count one value, in O(1). `time` matters to windows and decay by time."""
        cdef Key key
        cdef int spellings = 0
        cdef list keep_alive
        if not read_ascii(<PyObject*>x, &key):
            keep_alive = []
            key_from_object(x, &key, &spellings, keep_alive)
        if not (weight is ONE and time is None and self.is_idle() and self._store.add_known(key, spellings)):
            self.count_row(&key, &spellings, weight, time)

    def entropy(self, base=TWO, method=PLUGIN):
        """Shannon entropy. The plug-in value costs O(1) for each event since it was last read."""
        if base is TWO and method is PLUGIN:
            bits = self.plugin_bits(0)
            if bits == bits:  # a sketch gives NaN
                return bits
        return self._entropy(base, method)


cdef class RecordEvents(Events):
    cdef public tuple _names  # as declared
    cdef public tuple _positions  # for each name, its column in the store
    cdef public tuple _converters  # for each name a function or None; or None for no functions at all
    cdef public dict _variable_of  # the store's variable, by name or by tuple of names

    def add(self, x, weight=ONE, time=None):
        """Count one record: a mapping, an object or a tuple. A column that a mapping lacks is missing."""
        cdef tuple names = self._names
        cdef Py_ssize_t index, column, width = len(names)
        cdef list keep_alive = []
        cdef Key* keys = <Key*>PyMem_Malloc(width * (sizeof(Key) + sizeof(int)))
        if keys == NULL:
            raise MemoryError
        cdef int* spellings = <int*>(keys + width)
        try:
            check_width(x, names)
            for index in range(width):
                column, value = self._positions[index], field_of(x, names[index], index)
                spellings[column] = 0
                key_from_object(value, keys + column, spellings + column, keep_alive)
                if self._converters and self._converters[index] is not None and not is_missing(keys[column]):
                    value, spellings[column] = self._converters[index](value), 0
                    key_from_object(value, keys + column, spellings + column, keep_alive)
                keep_alive.append(value)
            self.count_row(keys, spellings, weight, time)
        finally:
            PyMem_Free(keys)

    def entropy(self, column, base=TWO, method=PLUGIN):
        """Shannon entropy of a column, or of a tuple of columns."""
        if base is TWO and method is PLUGIN and type(column) is not list:
            variable = self._variable_of.get(column)
            if variable is not None:
                bits = self.plugin_bits(variable)
                if bits == bits:  # a sketch gives NaN
                    return bits
        return self._entropy(column, base, method)
