"""Python values to keys and back: the one place that decides what is the same category."""

import sys
from datetime import UTC, date, datetime, timedelta
from numbers import Number, Rational

import numpy as np

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport isnan
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .keys cimport (
    AS_BOOL,
    AS_FLOAT,
    AS_INT,
    DATE,
    DURATION,
    INTEGER,
    LONG_BYTES,
    MISSING,
    NAIVE_TIME,
    OBJECT,
    FLOAT,
    UNSIGNED,
    UTC_TIME,
    Key,
    bytes_key,
    bytes_of,
    is_text,
    length_of,
    long_key,
    missing_key,
    nanosecond_key,
    float_key,
    scalar_key,
    tag_of,
    text_key,
    unsigned_key,
)


cdef extern from "Python.h":
    int Py_EnterRecursiveCall(const char* where) except? -1
    void Py_LeaveRecursiveCall()


cdef set NEVER_MISSING = set()  # types seen in tuples, since asking is slower than counting
cdef Py_ssize_t MOST_TYPES = 256
cdef object NAIVE_EPOCH = datetime(1970, 1, 1)
cdef object UTC_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
cdef object MICROSECOND = timedelta(microseconds=1)
# The length of each NumPy time unit that has a fixed one.
ATTOSECONDS = {unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])}
ATTOSECONDS |= {
    unit: seconds * ATTOSECONDS["s"] for unit, seconds in dict(m=60, h=3600, D=86_400, W=604_800).items()
}


cdef int key_from_object(object value, Key* key, int* spellings, list keep_alive) except -1:
    if type(value) is str:
        return key_from_text(value, key, keep_alive)
    if type(value) is int:
        spellings[0] |= AS_INT
        return key_from_integer(value, key, keep_alive)
    if value is None:
        key[0] = missing_key()
    elif type(value) is float:
        key[0] = float_key(value)
        spellings[0] |= AS_FLOAT
    elif type(value) is bool:
        key[0] = scalar_key(INTEGER, value is True)
        spellings[0] |= AS_BOOL
    elif type(value) is bytes:
        key[0] = bytes_key(<bytes>value, len(<bytes>value))
    elif isinstance(value, (tuple, frozenset)):
        plain = with_missing_as_none(value)
        if plain is not value:
            keep_alive.append(plain)
        key_from_identity(plain, key)
    elif not key_from_time(value, key):
        plain = plain_equivalent(value)
        if plain is value:
            return key_from_identity(value, key)
        keep_alive.append(plain)
        return key_from_object(plain, key, spellings, keep_alive)
    return 0


cdef object with_missing_as_none(object value):
    """None if it is missing, a copy if it holds something missing, or else itself. No NaN equals another."""
    cdef Py_ssize_t position
    if type(value) is tuple:
        for position in range(len(<tuple>value)):
            if not is_surely_kept((<tuple>value)[position]):
                break
        else:
            return value
    elif is_surely_kept(value):
        return value
    elif not isinstance(value, (tuple, frozenset)):
        plain = plain_equivalent(value)
        return None if plain is None or type(plain) is float and plain != plain else value
    Py_EnterRecursiveCall(" in a nested tuple")
    try:
        members = [with_missing_as_none(member) for member in value]
    finally:
        Py_LeaveRecursiveCall()
    for position, member in enumerate(value):
        if member is not members[position]:
            return tuple(members) if isinstance(value, tuple) else frozenset(members)
    return value


cdef inline bint is_surely_kept(object value) except -1:
    if type(value) is str or type(value) is int or value is None:
        return True
    if isinstance(value, float):
        return not isnan(PyFloat_AS_DOUBLE(value))
    if type(value) in NEVER_MISSING:
        return True
    if len(NEVER_MISSING) < MOST_TYPES and not can_be_missing(type(value)):
        NEVER_MISSING.add(type(value))
    return False


cdef bint can_be_missing(object kind) except -1:
    if issubclass(kind, (tuple, frozenset, np.ndarray, np.datetime64, np.timedelta64)):
        return True
    if issubclass(kind, Number):
        return not issubclass(kind, Rational)
    return kind.__name__ in ("NAType", "NaTType") or kind.__module__ == "pyarrow.lib"


cdef int key_from_identity(object value, Key* key) except -1:
    cdef uint64_t python_hash
    try:
        python_hash = hash(value)
    except TypeError as error:
        raise TypeError(
            f"a value must be hashable, but got {error}; turn a list or an array into a tuple"
        ) from None
    key[0] = long_key(OBJECT, <void*>value, python_hash << 8 >> 8)
    return 0


cdef int key_from_text(object text, Key* key, list keep_alive) except -1:
    cdef Py_ssize_t length
    cdef const char* data
    cdef bytes raw
    try:
        data = PyUnicode_AsUTF8AndSize(text, &length)
    except UnicodeEncodeError:
        # Lone surrogates stand for a file's invalid bytes, unless those would read back as other text.
        raw = text.encode("utf-8", "ignore" if has_foreign_surrogate(text) else "surrogateescape")
        if raw.decode("utf-8", "surrogateescape") != text:
            return key_from_identity(text, key)
        keep_alive.append(raw)
        data, length = raw, len(raw)
    key[0] = text_key(<const uint8_t*>data, length)
    return 0


cdef bint has_foreign_surrogate(str text) except -1:
    cdef Py_UCS4 character
    for character in text:
        if 0xD800 <= <int>character <= 0xDFFF and not 0xDC80 <= <int>character <= 0xDCFF:
            return True
    return False


cdef int key_from_integer(object number, Key* key, list keep_alive) except -1:
    cdef int overflow
    key[0] = scalar_key(INTEGER, PyLong_AsLongLongAndOverflow(number, &overflow))
    if not overflow:
        return 0
    if overflow > 0 and number.bit_length() == 64:
        key[0] = unsigned_key(number)
        return 0
    if number.bit_length() < 1024 and float(number) == number:
        key[0] = float_key(float(number))
        return 0
    return key_from_identity(number, key)


cdef bint key_from_numpy_time(object value, Key* key) except -1:
    # Not through item(), which turns what the datetime module cannot hold into a bare integer.
    if np.isnat(value):
        return False
    unit, step = np.datetime_data(value.dtype)
    cdef int tag = NAIVE_TIME if isinstance(value, np.datetime64) else DURATION
    if tag == NAIVE_TIME and unit in "YMWD":
        key[0] = scalar_key(DATE, <int64_t>value.astype("M8[D]").astype(np.int64))
        return True
    if unit not in ATTOSECONDS:
        return False
    nanoseconds, rest = divmod(int(value.astype(np.int64)) * step * ATTOSECONDS[unit], 1_000_000_000)
    if not rest and nanoseconds.bit_length() < 64:
        key[0] = nanosecond_key(tag, nanoseconds)
    elif not rest and not nanoseconds % 1000 and (nanoseconds // 1000).bit_length() < 64:
        key[0] = scalar_key(tag, <int64_t>(nanoseconds // 1000))
    else:
        return False
    return True


cdef bint key_from_time(object value, Key* key) except -1:
    cdef int tag
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return key_from_numpy_time(value, key)
    if not isinstance(value, (date, timedelta)) or value != value:
        return False
    if isinstance(value, timedelta):
        tag, nanoseconds = DURATION, getattr(value, "nanoseconds", 0)
        microseconds = (value.days * 86_400 + value.seconds) * 1_000_000 + value.microseconds
    elif isinstance(value, datetime):
        tag, epoch = (NAIVE_TIME, NAIVE_EPOCH) if value.utcoffset() is None else (UTC_TIME, UTC_EPOCH)
        microseconds = datetime.__sub__(value, epoch) // MICROSECOND
        nanoseconds = getattr(value, "nanosecond", 0)
    else:
        key[0] = scalar_key(DATE, <int64_t>(value - NAIVE_EPOCH.date()).days)
        return True
    if microseconds.bit_length() > 63:
        return False
    if nanoseconds:
        key[0] = nanosecond_key(tag, microseconds * 1000 + nanoseconds)
    else:
        key[0] = scalar_key(tag, <int64_t>microseconds)
    return True


cdef object plain_equivalent(object value):
    """The built-in value that a dict would take for this one, None if it is missing, or else itself."""
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return value if isinstance(value.item(), int) else value.item()
    if isinstance(value, np.generic) and not isinstance(value, (np.longdouble, np.clongdouble)):
        return value.item()
    if isinstance(value, (str, bytes)) and type(value).__hash__ is not None:
        plain = str.__str__(value) if isinstance(value, str) else bytes(memoryview(value))
        return plain if plain == value and hash(plain) == hash(value) else value
    if isinstance(value, Number):
        return plain_number(value)
    pandas, masked = sys.modules.get("pandas"), sys.modules.get("numpy.ma")
    if pandas and (value is pandas.NA or value is pandas.NaT) or masked and value is masked.masked:
        return None
    if type(value).__module__ == "pyarrow.lib" and hasattr(value, "as_py"):
        return value.as_py()
    return value


cdef object plain_number(object number):
    if number.is_nan() if hasattr(number, "is_nan") else number != number:
        return None
    if getattr(number, "imag", 1) != 0:
        return number
    try:
        nearest = float(number.real)
    except OverflowError:
        return number
    if abs(nearest) < 2e19 and int(number.real) == number:
        return int(number.real)
    return nearest if nearest == number else number


cdef object object_from_key(const Key* key, int spellings):
    cdef int tag = tag_of(key[0])
    cdef int64_t payload = key.low
    cdef double floating
    if is_text(key[0]):
        return PyUnicode_DecodeUTF8(<const char*>bytes_of(key), length_of(key[0]), "surrogateescape")
    if tag == MISSING:
        return None
    if tag == INTEGER:
        if spellings == AS_BOOL:
            return payload != 0
        if spellings == AS_FLOAT:
            return <double>payload
        return payload
    if tag == FLOAT:
        memcpy(&floating, &key.low, 8)
        if not spellings & AS_FLOAT and (<object>floating).is_integer():
            return int(floating)
        return floating
    if tag == UNSIGNED:
        return key.low
    if tag == OBJECT:
        return <object><void*><size_t>key.low
    if tag < INTEGER or tag == LONG_BYTES:
        return (<const char*>bytes_of(key))[:length_of(key[0])]
    return time_from_key(tag, payload)


cdef object time_from_key(int tag, int64_t payload):
    if tag == DATE:
        return np.datetime64(payload, "D").item()
    unit = "ns" if tag & 1 else "us"
    exact = np.timedelta64(payload, unit) if tag & ~1 == DURATION else np.datetime64(payload, unit)
    plain = exact.item()
    if tag == UTC_TIME + 1 and "pandas" in sys.modules:
        return sys.modules["pandas"].Timestamp(payload, tz=UTC)
    if isinstance(plain, int):  # finer or further than the datetime module reaches
        return exact
    return plain.replace(tzinfo=UTC) if tag == UTC_TIME else plain
