"""Columns over arrays of numbers and times, in any layout."""

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, fabs, ldexp
from libc.stdint cimport (
    INT64_MAX,
    INT64_MIN,
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
)
from libc.string cimport memcpy, memset

from .array cimport ArrayColumn
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport (
    AS_BOOL,
    AS_FLOAT,
    AS_INT,
    DATE,
    DURATION,
    INTEGER,
    NAIVE_TIME,
    UNSIGNED,
    UTC_TIME,
    Key,
    missing_key,
    nanosecond_key,
    float_key,
    scalar_key,
    unsigned_key,
)
from ..values.objects cimport key_from_object

from ..values.objects import ATTOSECONDS as _ATTOSECONDS

cnp.import_array()

ctypedef fused Item:
    int8_t
    int16_t
    int32_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline void widen(const Item* items, Py_ssize_t stride, Py_ssize_t count, int64_t* words) noexcept nogil:
    cdef Py_ssize_t index
    cdef Item item
    if stride == sizeof(Item):  # apart, so that the compiler uses vectors
        for index in range(count):
            memcpy(&item, <const char*>items + index * sizeof(Item), sizeof(Item))
            words[index] = item
    else:
        for index in range(count):
            memcpy(&item, <const char*>items + index * stride, sizeof(Item))
            words[index] = item


cdef inline uint64_t reverse_bytes(uint64_t word) noexcept nogil:
    cdef uint64_t pairs = 0x00FF00FF00FF00FF, fours = 0x0000FFFF0000FFFF
    word = (word & pairs) << 8 | word >> 8 & pairs
    word = (word & fours) << 16 | word >> 16 & fours
    return word << 32 | word >> 32


cdef inline double float_from_bits(int64_t bits, Py_ssize_t width) noexcept nogil:
    cdef double wide
    cdef float single
    if width == 8:
        memcpy(&wide, &bits, 8)
        return wide
    if width == 4:
        memcpy(&single, &bits, 4)
        return single
    cdef int exponent = bits >> 10 & 31, fraction = bits & 1023
    if exponent == 31:
        wide = NAN if fraction else INFINITY
    else:
        wide = ldexp(fraction + 1024, exponent - 25) if exponent else ldexp(fraction, -24)
    return -wide if bits & 0x8000 else wide


cdef class WordColumn(ArrayColumn):
    """Items of 1, 2, 4 or 8 bytes."""

    cdef char kind  # as in NumPy
    cdef bint swapped

    cdef int hold(self, cnp.ndarray rows) except -1:
        ArrayColumn.hold(self, rows)
        self.kind = (<cnp.dtype>cnp.PyArray_DESCR(rows)).kind
        self.swapped = cnp.PyArray_ISBYTESWAPPED(rows)
        if self.kind not in b"biufmM" or self.width > 8:
            raise TypeError(f"expected numbers or times of up to 64 bits, but got {rows.dtype}")
        return 0

    cdef const int64_t* words(self, Py_ssize_t start, Py_ssize_t count, int64_t* scratch) noexcept nogil:
        """At most GROUP items, each widened to 64 bits: in place if the layout allows, or else in scratch."""
        cdef const uint8_t* items = self.data + start * self.stride
        cdef Py_ssize_t index, spare = 64 - 8 * self.width
        cdef bint signed = self.kind == b"i"
        if self.width == 8:
            if self.stride == 8 and not self.swapped and <size_t>items % 8 == 0:
                return <const int64_t*>items
            widen(<const uint64_t*>items, self.stride, count, scratch)
        elif self.width == 4 and signed:
            widen(<const int32_t*>items, self.stride, count, scratch)
        elif self.width == 4:
            widen(<const uint32_t*>items, self.stride, count, scratch)
        elif self.width == 2 and signed:
            widen(<const int16_t*>items, self.stride, count, scratch)
        elif self.width == 2:
            widen(<const uint16_t*>items, self.stride, count, scratch)
        elif signed:
            widen(<const int8_t*>items, self.stride, count, scratch)
        else:
            widen(items, self.stride, count, scratch)
        if self.swapped and signed:
            for index in range(count):
                scratch[index] = <int64_t>reverse_bytes(scratch[index]) >> spare
        elif self.swapped:
            for index in range(count):
                scratch[index] = reverse_bytes(scratch[index]) >> spare
        elif self.kind == b"b":
            for index in range(count):
                scratch[index] = (scratch[index] + 255) >> 8  # any byte but 0 is true
        return scratch


cdef class NumberColumn(WordColumn):
    """Booleans, integers or floats."""

    def __cinit__(self, cnp.ndarray rows not None):
        self.hold(rows)
        self.spellings = AS_FLOAT if self.kind == b"f" else AS_BOOL if self.kind == b"b" else AS_INT

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        cdef int64_t scratch[GROUP]
        cdef const int64_t* words = self.words(start, count, scratch)
        cdef Py_ssize_t index, large, width = self.width
        if self.kind == b"f":
            for index in range(count):
                keys[index] = float_key(float_from_bits(words[index], width))
        elif self.kind == b"u":
            for index in range(count):
                large = words[index] < 0
                if words[index] & 2047:  # no double holds it if it is large, so the sign needs no branch
                    keys[index] = scalar_key(INTEGER + (UNSIGNED - INTEGER) * large, words[index])
                else:
                    keys[index] = unsigned_key(words[index])
        else:
            for index in range(count):
                keys[index] = scalar_key(INTEGER, words[index])
        return 0

    cdef int encode_group(
        self, Dictionary dictionary, Py_ssize_t start, Py_ssize_t count, uint32_t* ids
    ) except -1 nogil:
        cdef int64_t scratch[GROUP]
        cdef uint8_t flags[GROUP]
        cdef const int64_t* words = self.words(start, count, scratch)
        cdef bint has_gaps = self.find_gaps(start, count, flags)
        if self.kind == b"f":
            if not integral_floats(words, self.width, count, scratch, flags, &has_gaps):
                return ArrayColumn.encode_group(self, dictionary, start, count, ids)
            words = scratch
        elif self.kind == b"u" and self.width == 8 and any_negative(words, count):
            return ArrayColumn.encode_group(self, dictionary, start, count, ids)
        if has_gaps:
            return intern_present(dictionary, words, flags, count, ids, self.length)
        return dictionary.intern_integers(words, count, ids, self.length)


cdef inline bint any_negative(const int64_t* words, Py_ssize_t count) noexcept nogil:
    cdef int64_t bits = 0
    cdef Py_ssize_t index
    for index in range(count):
        bits |= words[index]
    return bits < 0


cdef inline bint integral_floats(
    const int64_t* words, Py_ssize_t width, Py_ssize_t count,
    int64_t* integers, uint8_t* flags, bint* has_gaps,
) noexcept nogil:
    """Turn floats into integers and gaps, if that is all they are, as when pandas meets a missing integer."""
    cdef Py_ssize_t index
    cdef double number
    cdef bint gap, found = False, integral = True
    if not has_gaps[0]:
        memset(flags, 0, count)
    for index in range(count):
        number = float_from_bits(words[index], width)
        gap = (number != number) | flags[index]
        # The floor takes the place of NaN without a branch, and gaps fall at random.
        number = number if number > -9e18 else -9e18
        number = number if number < 9e18 else 9e18
        integers[index], flags[index] = <int64_t>number, gap
        integral &= gap | ((<double><int64_t>number == number) & (fabs(number) < 9e18))
        found |= gap
        if index == 3 and not integral:
            break
    has_gaps[0] = found
    return integral


cdef int intern_present(
    Dictionary dictionary,
    const int64_t* words,
    const uint8_t* flags,
    Py_ssize_t count,
    uint32_t* ids,
    Py_ssize_t expected,
) except -1 nogil:
    """What lies under a gap must not become a value, so only the other rows are looked up."""
    cdef int64_t present[GROUP]
    cdef uint32_t found[GROUP + 1]
    cdef Py_ssize_t index, used = 0
    for index in range(count):
        present[used] = words[index]
        used += 1 - flags[index]
    dictionary.intern_integers(present, used, found, expected)
    found[used], used = 0, 0
    for index in range(count):
        ids[index] = found[used] & (<uint32_t>flags[index] - 1)
        used += 1 - flags[index]
    return 0


cdef class TimeColumn(WordColumn):
    """Dates, instants or durations: a NumPy array of them, or integers and the dtype that they count."""

    cdef object dtype
    cdef int tag
    cdef int64_t scale  # days or microseconds in a tick; 0 for nanoseconds; -1 for ticks that fit neither
    cdef list keep_alive

    def __cinit__(self, cnp.ndarray rows not None, dtype=None, bint utc=False):
        self.hold(rows)
        self.dtype = np.dtype(rows.dtype if dtype is None else dtype).newbyteorder("=")
        unit, step = np.datetime_data(self.dtype)
        self.tag = DURATION if self.dtype.kind == "m" else UTC_TIME if utc else NAIVE_TIME
        if self.tag == NAIVE_TIME and unit in "YMWD":
            self.tag = DATE
        tick = _ATTOSECONDS.get(unit, 0) * step
        scale, rest = divmod(tick, _ATTOSECONDS["D" if self.tag == DATE else "us"])
        if tick == _ATTOSECONDS["ns"]:
            self.scale = 0
        else:
            self.scale = scale if 0 < scale <= INT64_MAX and not rest else -1

    cdef ArrayColumn over(self, Py_ssize_t start, Py_ssize_t count):
        return TimeColumn(self.rows[start:start + count], self.dtype, self.tag == UTC_TIME)

    cdef int read(self, Py_ssize_t start, Py_ssize_t count, Key* keys) except -1 nogil:
        cdef int64_t scratch[GROUP]
        cdef const int64_t* ticks = self.words(start, count, scratch)
        cdef int64_t furthest = INT64_MAX // self.scale if self.scale > 0 else -1
        cdef Py_ssize_t index
        cdef bint first = True
        for index in range(count):
            if ticks[index] == INT64_MIN:
                keys[index] = missing_key()
            elif self.scale == 0:
                keys[index] = nanosecond_key(self.tag, ticks[index])
            elif -furthest <= ticks[index] <= furthest:
                keys[index] = scalar_key(self.tag, ticks[index] * self.scale)
            else:
                self.read_scalar(ticks[index], keys + index, first)
                first = False
        return 0

    cdef int read_scalar(self, int64_t ticks, Key* key, bint first_of_group) except -1 with gil:
        if first_of_group:
            self.keep_alive = []
        value = np.int64(ticks).view(self.dtype)
        self.keep_alive.append(value)
        return key_from_object(value, key, &self.spellings, self.keep_alive)
