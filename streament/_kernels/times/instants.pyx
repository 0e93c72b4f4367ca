"""Values and columns of any kind to nanoseconds since 1970."""

import re
from datetime import UTC, datetime
from time import time_ns

import numpy as np

from ...base.messages import Message, Option

cimport cython
cimport numpy as cnp
from cpython cimport datetime as c_datetime
from libc.stdint cimport INT64_MIN, int64_t, uint8_t
from libc.string cimport memcpy, memset

from ..columns.column cimport Column, KeyColumn
from .day_pattern cimport DayPattern, learn_pattern, time_by_pattern
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport (
    AS_BOOL,
    DATE,
    EMPTY_TEXT,
    INTEGER,
    LONG_TEXT,
    NAIVE_TIME,
    FLOAT,
    UTC_TIME,
    Key,
    bytes_of,
    is_missing,
    is_text,
    length_of,
    tag_of,
)
from ..values.objects cimport key_from_object, object_from_key
from .stamps cimport days_since_1970, may_be_an_hour, scaled, time_of_float, time_of_integer, time_of_text

cnp.import_array()
c_datetime.import_datetime()

NO_TIME = INT64_MIN
cdef int LEAP_YEAR = 2000  # stands in for an absent year at first, so that every day exists
cdef object CLOCK_SLACK = 2 * 86_400 * 10**9  # for zones, and clocks that run ahead
cdef int LONGEST_SHOWN = 60
cdef int FREE_MISSES = 16  # beyond these, a pattern is learned only while at least half the rows fit one
cdef object INT64_LIMIT = 2**63


class BadTime(ValueError):
    """A value that is no time. Its row counts from 0."""

    def __init__(self, message, row=0):
        super().__init__(message)
        self.row = row


cpdef int64_t instant(object value) except? -1:
    """One time as nanoseconds since 1970, or NO_TIME if it is missing."""
    cdef int64_t time = INT64_MIN
    cdef Key key
    cdef int spellings = 0
    if type(value) is float:
        time = time_of_float(value)
    elif type(value) is int and -INT64_LIMIT < value < INT64_LIMIT:
        time = time_of_integer(value)
    elif c_datetime.PyDateTime_CheckExact(value):
        time = time_of_datetime(value)
    if time != INT64_MIN:
        return time
    keep_alive = []
    key_from_object(value, &key, &spellings, keep_alive)
    # Both turn into plain integers, which would pass for epoch numbers.
    if spellings == AS_BOOL or spellings and isinstance(value, (np.datetime64, np.timedelta64)):
        raise BadTime(complaint(value))
    time = time_of_key(&key)
    return time if time != INT64_MIN or is_blank(key) else time_of_rare(value)


cdef int64_t time_of_datetime(object value) except? -1:
    cdef int64_t seconds = 86_400 * days_since_1970(
        c_datetime.datetime_year(value), c_datetime.datetime_month(value), c_datetime.datetime_day(value)
    )
    seconds += 3600 * c_datetime.datetime_hour(value) + 60 * c_datetime.datetime_minute(value)
    seconds += c_datetime.datetime_second(value)
    cdef int64_t microseconds = c_datetime.datetime_microsecond(value)
    zone = c_datetime.datetime_tzinfo(value)
    offset = None if zone is None or zone is c_datetime.get_utc() else value.utcoffset()
    if offset is not None:
        seconds -= 86_400 * c_datetime.timedelta_days(offset) + c_datetime.timedelta_seconds(offset)
        microseconds -= c_datetime.timedelta_microseconds(offset)
    return scaled(seconds * 1_000_000 + microseconds, 1000)


cdef inline bint is_blank(Key key) noexcept nogil:
    return is_missing(key) or tag_of(key) == EMPTY_TEXT


cdef inline int64_t time_of_key(const Key* key) noexcept nogil:
    cdef int tag = tag_of(key[0])
    cdef double floating
    if tag == INTEGER:
        return time_of_integer(key.low)
    if tag == NAIVE_TIME or tag == UTC_TIME:
        return scaled(key.low, 1000)
    if tag == NAIVE_TIME + 1 or tag == UTC_TIME + 1:  # the same in nanoseconds
        return key.low
    if is_text(key[0]):
        return time_of_text(bytes_of(key), length_of(key[0]))
    if tag == FLOAT:
        memcpy(&floating, &key.low, 8)
        return time_of_float(floating)
    return scaled(key.low, 86_400_000_000_000LL) if tag == DATE else INT64_MIN


cdef int64_t time_of_rare(object value) except? -1:
    """The spellings that the fast readers leave: bytes, decimals and numbers with an exponent."""
    cdef int64_t time = INT64_MIN
    if isinstance(value, bytes):
        time = time_of_text(<bytes>value, len(value))
    elif isinstance(value, str):
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+", value):
            time = time_of_float(float(value))
    elif hasattr(value, "is_nan"):
        return instant(str(value))
    if time == INT64_MIN:
        raise BadTime(complaint(value))
    return time


cdef str shown(value):
    text = repr(value)
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "..."


cdef object complaint(value):
    text = value if isinstance(value, str) else ""
    cdef bytes digits = text.strip(" []").encode("ascii", "replace")
    if may_be_an_hour(digits, len(digits)):
        return Message(
            f"{shown(value)} may be a date and an hour, or an epoch number; for the first pass ",
            Option("time_format", "%Y%m%d%H"), ", and for the second make it an int with ", Option("convert"),
        )
    numeric_date = re.match(r"[ \[]*\d\d?([-/.])\d\d?\1(\d\d)(\d\d)?\b( \d\d?:\d\d(:\d\d)?)?", text)
    if not numeric_date:
        return Message(
            f"cannot read {shown(value)} as a time between the years 1678 and 2261; expected ISO 8601, an "
            "access-log stamp, an epoch number or a datetime, and ",
            Option("time_format"), " describes any other text",
        )
    mark, _, long_year, clock, seconds = numeric_date.groups()
    rest = f"{mark}{'%Y' if long_year else '%y'}{' %H:%M' if clock else ''}{':%S' if seconds else ''}"
    return Message(
        f"dates written like {shown(value)} may have the day or the month first; pass ",
        Option("time_format", f"%d{mark}%m{rest}"), " or ", Option("time_format", f"%m{mark}%d{rest}"),
    )


cdef int read_group(
    const Key* keys, Py_ssize_t count, int64_t* times, Py_ssize_t first_row, bint lenient
) except -1 nogil:
    cdef DayPattern pattern
    cdef Py_ssize_t index, misses = 0
    cdef Key key
    cdef int64_t time
    memset(&pattern, 0, sizeof(pattern))
    for index in range(count):
        key = keys[index]
        if tag_of(key) == LONG_TEXT:
            time = time_by_pattern(&pattern, <const uint8_t*><size_t>key.low, length_of(key))
            if time == INT64_MIN:
                time = time_of_text(<const uint8_t*><size_t>key.low, length_of(key))
                misses += 1
                if 2 * misses < index + FREE_MISSES:
                    learn_pattern(&pattern, <const uint8_t*><size_t>key.low, length_of(key), time)
        elif index and is_text(key) and key.low == keys[index - 1].low and key.high == keys[index - 1].high:
            time = times[index - 1]
        else:
            time = time_of_key(keys + index)
        if time == INT64_MIN and not is_blank(key):
            time = time_of_rare_key(keys + index, first_row + index, lenient)
        times[index] = time
    return 0


cdef int64_t time_of_rare_key(const Key* key, Py_ssize_t row, bint lenient) except? -1 with gil:
    try:
        return time_of_rare(object_from_key(key, 0))
    except BadTime as error:
        if lenient:
            return INT64_MIN
        error.row = row
        raise


def instants(Column column not None, str time_format=None, *, bint lenient=False, now=None):
    """Each row's time as nanoseconds since 1970, or NO_TIME if it is missing (or, if lenient, unreadable).

    Dates in a time_format without a year fall in the year up to `now`, by default the wall clock's.
    """
    cdef Key scratch[GROUP]
    cdef Py_ssize_t count, start = 0
    if time_format is not None or column.spellings == AS_BOOL:
        return instants_by_value(column, time_format, lenient, time_ns() if now is None else now)
    cdef cnp.ndarray result = np.empty(column.length, np.int64)
    cdef int64_t* times = <int64_t*>cnp.PyArray_DATA(result)
    with nogil:
        while start < column.length:
            count = min(GROUP, column.length - start)
            read_group(column.keys(start, count, scratch), count, times + start, start, lenient)
            start += count
    return result


cdef object instants_by_value(Column column, time_format, bint lenient, now):
    cdef Dictionary distinct = Dictionary()
    cdef TimeFormat reader = None if time_format is None else TimeFormat(time_format, now)
    ids = column.encode(distinct)
    times = np.full(distinct.size, NO_TIME, np.int64)
    for index, value in enumerate(KeyColumn.of_dictionary(distinct)):
        try:
            if reader is not None and type(value) in (str, int, float) and value != "":
                times[index] = reader.time_of(str(value))
            else:
                times[index] = instant(value)
        except BadTime as error:
            if not lenient:
                error.row = int(np.argmax(ids == index))
                raise
    return times[ids]


@cython.internal
cdef class TimeFormat:
    """A strptime format, checked."""

    cdef object option
    cdef str pattern, prefix  # with a year before the format and before each text, if the format has none
    cdef object latest  # the last day that a date without a year can be, or None if no year is needed

    def __init__(self, str time_format, now):
        directives = set(re.findall("%(.)", time_format))
        self.option = Option("time_format", time_format)
        self.pattern, self.prefix = time_format, ""
        if directives.isdisjoint("YyGcxDF"):
            self.pattern, self.prefix = f"%Y|{time_format}", f"{LEAP_YEAR}|"
            if not directives.isdisjoint("bBmj"):  # a clock alone has no day to place
                self.latest = datetime.fromtimestamp((now + CLOCK_SLACK) // 10**9, UTC)
        try:
            datetime.strptime("", self.pattern)
        except (ValueError, re.error) as error:
            if "does not match" not in str(error):
                raise ValueError(Message(self.option, f" is no strptime format: {error}")) from None

    cdef int64_t time_of(self, str text) except? -1:
        try:
            moment = datetime.strptime(self.prefix + text.strip(), self.pattern)
        except ValueError:
            raise BadTime(Message(f"{shown(text)} does not match ", self.option)) from None
        if self.latest is None:
            return instant(moment)
        year = self.latest.year
        if (moment.month, moment.day) > (self.latest.month, self.latest.day):
            year -= 1
        try:
            moment = moment.replace(year=year)
        except ValueError:
            cause = f"{shown(text)} has no year, and {year} has no such day"
            raise BadTime(Message(cause, "; put the year before it with ", Option("convert"))) from None
        return instant(moment)
