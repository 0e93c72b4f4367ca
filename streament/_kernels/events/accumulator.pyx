"""The calls that are made once per event. Histogram and Profile inherit them, for speed."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from libc.math cimport isnan
from libc.stdint cimport int64_t

from ..stores.cells cimport Weights
from ..base.lock cimport Lock
from ..values.keys cimport Key
from ..values.objects cimport key_from_object, read_ascii
from ..columns.records cimport check_width, field_of
from ..stores.store cimport Store, begin_change

from ..columns.objects import ObjectColumn
from ..times.instants import instant
from ..stores.weights import checked_weights


cdef Py_ssize_t FEW_ROWS = 2048
cdef object ONE = 1
cdef object TWO = 2
cdef object PLUGIN = "plugin"

READ_ONLY = "this histogram is a read-only view of a profile; change the profile, or a copy()"


cdef class LockedStore:
    """A store, its lock, and what it takes to put a record's fields into its columns."""

    cdef public Store store
    cdef readonly Lock lock
    cdef public tuple names  # as declared
    cdef public tuple positions  # for each name, its column in the store
    cdef public tuple converters  # for each name a Converter or None; or None for none at all
    cdef public dict declared_variables  # the store's variable, by name or by tuple of names

    def __cinit__(self):
        self.lock = Lock.__new__(Lock)

    cdef inline int count_row(self, const Key* keys, const int* spellings, weight, time) except -1:
        cdef Weights weights = Weights(NULL, NULL)
        cdef int64_t integer = 1, nanoseconds = 0
        cdef double fraction = 1
        cdef Store store
        cdef bint has_failed = True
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

        self.lock.enter()
        try:
            store = <Store?>self.store
            begin_change(store)
            try:
                store.admit(weights.floats != NULL, fraction, time is not None)
                store.add_row(keys, spellings, weights, NULL if time is None else &nanoseconds)
                has_failed = False
                return 0
            finally:
                store.wasted += has_failed
                store.busy = False
        except MemoryError as error:
            raise self.out_of_memory(error, self.store) from None
        finally:
            self.lock.leave()

    def count_few(self, tuple containers, to_column):
        """Count a short batch without ceremony. False means that nothing changed, for any reason."""
        try:
            columns = tuple([ObjectColumn(it) if type(it) is list else to_column(it) for it in containers])
        except Exception:
            return False
        self.lock.enter()
        cdef Store store = self.store
        try:
            if store.busy or len(columns[0]) > FEW_ROWS:
                return False
            store.update(columns)
            return True
        except BaseException as error:
            if isinstance(error, Exception) and not store.rows_counted:
                return False
            self.count_rest(columns, error)
            return True
        finally:
            self.lock.leave()

    cdef inline bint is_idle(self) noexcept:
        """Work that runs no Python code then needs no lock, because it never lets go of the GIL."""
        return self.lock.depth == 0 and self.store is not None

    cdef inline double plugin_bits(self, Py_ssize_t variable) except -1:
        cdef double bits = self.store.ready_entropy(variable) if self.is_idle() else -1
        return bits if bits >= 0 else self.locked_bits(variable)

    cdef double locked_bits(self, Py_ssize_t variable) except -1:
        self.lock.enter()
        try:
            (<Store?>self.store).settle()
            return self.store.entropy_of(variable)
        finally:
            self.lock.leave()


cdef inline bint is_plain_fraction(weight) except -1:
    return type(weight) is float and 0 < <double>weight < 1e15 and <double>weight != <int64_t><double>weight


cdef class Events:
    cdef LockedStore counts
    cdef public object _sum  # in place of counts, for the result of + until it is first used
    cdef public tuple _view  # None, or the names that it shows of counts that are a profile's

    @property
    def _counts(self):
        return counts_of(self)

    @_counts.setter
    def _counts(self, LockedStore counts not None):
        self.counts, self._sum = counts, None


cdef inline LockedStore counts_of(Events events):
    if events.counts is None:
        events._counts = events._sum.result()
    return events.counts


cdef class ValueEvents(Events):
    def add(self, x, weight=ONE, time=None):
        """Count one value, in O(1). `time` matters to windows and decay by time."""
        cdef LockedStore counts = counts_of(self)
        cdef Key key
        cdef int spellings = 0
        cdef list keep_alive
        if self._view is not None:
            raise TypeError(READ_ONLY)
        if not read_ascii(<PyObject*>x, &key):
            keep_alive = []
            key_from_object(x, &key, &spellings, keep_alive)
        if weight is ONE and time is None and counts.is_idle() and counts.store.add_known(key, spellings):
            return
        counts.count_row(&key, &spellings, weight, time)

    def entropy(self, base=TWO, method=PLUGIN):
        """Shannon entropy. The plug-in value costs O(1) for each event since it was last read."""
        if base is TWO and method is PLUGIN and self._view is None:
            bits = counts_of(self).plugin_bits(0)
            if not isnan(bits):
                return bits
        return self._entropy(base, method)


cdef class RecordEvents(Events):
    def add(self, x, weight=ONE, time=None):
        """Count one record: a mapping, an object or a tuple. A column that a mapping lacks is missing."""
        cdef LockedStore counts = counts_of(self)
        cdef tuple names = counts.names, converters = counts.converters
        cdef Py_ssize_t index, column, width = len(names)
        cdef list keep_alive = []
        cdef Key* keys = <Key*>PyMem_Malloc(width * (sizeof(Key) + sizeof(int)))
        if keys == NULL:
            raise MemoryError
        cdef int* spellings = <int*>(keys + width)
        try:
            check_width(x, names)
            for index in range(width):
                column, value = counts.positions[index], field_of(x, names[index], index)
                if converters is not None and converters[index] is not None:
                    value = converters[index](value)
                spellings[column] = 0
                key_from_object(value, keys + column, spellings + column, keep_alive)
                keep_alive.append(value)
            counts.count_row(keys, spellings, weight, time)
        finally:
            PyMem_Free(keys)

    def entropy(self, column, base=TWO, method=PLUGIN):
        """Shannon entropy of a column, or of a tuple of columns."""
        cdef LockedStore counts = counts_of(self)
        if base is TWO and method is PLUGIN and type(column) is not list:
            variable = counts.declared_variables.get(column)
            if variable is not None:
                bits = counts.plugin_bits(variable)
                if not isnan(bits):
                    return bits
        return self._entropy(column, base, method)
