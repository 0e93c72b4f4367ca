"""Reads time stamps and epoch numbers, without the GIL."""

from libc.math cimport fabs, floor
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp
from libc.time cimport time as wall_clock

from ..base.bits cimport load32, load64
from ..base.digits cimport is_digit, last_digits, read_hours_to_seconds, read_pairs


cdef enum:
    SECOND = 1_000_000_000
    DAY_SECONDS = 86_400
    THREE_LETTERS = 0xFFFFFF
    LOWER_CASE = 0x202020


cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    bint failed


cdef const uint8_t* MONTH_NAMES = b"jan feb mar apr may jun jul aug sep oct nov dec "
cdef uint8_t[13] MONTH_LENGTHS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
cdef int[10] FRACTION_UNITS = [
    1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1
]


cdef inline uint8_t peek(const Cursor* text, Py_ssize_t ahead) noexcept nogil:
    return text.at[ahead] if ahead < text.end - text.at else 0


cdef inline bint accept(Cursor* text, uint8_t byte) noexcept nogil:
    if text.at < text.end and text.at[0] == byte:
        text.at += 1
        return True
    return False


cdef inline unsigned read_digits(Cursor* text, int fewest, int most) noexcept nogil:
    cdef unsigned value = 0
    cdef int count = 0
    while count < most and is_digit(peek(text, count)):
        value = 10 * value + text.at[count] - c'0'
        count += 1
    text.at += count
    text.failed |= count < fewest
    return value


cdef inline int64_t read_fraction(Cursor* text) noexcept nogil:
    """The digits after a decimal mark, in billionths."""
    cdef const uint8_t* start = text.at
    cdef int64_t value = read_digits(text, 1, 9)
    value *= FRACTION_UNITS[text.at - start]
    while is_digit(peek(text, 0)):
        text.at += 1
    return value


cdef inline int64_t checked_day(Cursor* text, unsigned year, unsigned month, unsigned day) noexcept nogil:
    if not 1 <= month <= 12 or day == 0:
        text.failed = True
    elif day > MONTH_LENGTHS[month]:
        if not (month == 2 and day == 29 and year % 4 == 0 and (year % 100 > 0 or year % 400 == 0)):
            text.failed = True
    return days_since_1970(year, month, day)


cdef inline unsigned read_month_name(Cursor* text) noexcept nogil:
    cdef unsigned month
    cdef uint64_t name
    if text.end - text.at >= 4:
        name = (load32(text.at) | LOWER_CASE) & THREE_LETTERS
        for month in range(12):
            if name == load32(MONTH_NAMES + 4 * month) & THREE_LETTERS:
                text.at += 3
                return month + 1
    return 0


cdef inline int64_t read_date(Cursor* text) noexcept nogil:
    """2024-01-31, 2024/1/31, 20240131 or 31/Jan/2024, as days since 1970."""
    cdef unsigned year, month, day
    cdef uint64_t pairs
    cdef uint8_t mark
    cdef const uint8_t* start = text.at
    if text.end - start >= 10 and read_pairs(
        load64(start), load64(b"0000-00-"), load64(b"\0\0\0\0\xff\0\0\xff"), &pairs
    ):
        text.at += 8
        year, month = 100 * <uint8_t>pairs + <uint8_t>(pairs >> 16), <uint8_t>(pairs >> 40)
        return checked_day(text, year, month, read_digits(text, 1, 2))
    year = read_digits(text, 1, 4)
    mark = peek(text, 0)
    if text.at - start <= 2 and mark in b"/- ":
        text.at += 1
        day, month = year, read_month_name(text)
        text.failed |= not accept(text, mark)
        year = read_digits(text, 4, 4)
    elif text.at - start < 4:
        text.failed = True
        return 0
    elif mark in b"/-.":
        text.at += 1
        month = read_digits(text, 1, 2)
        text.failed |= not accept(text, mark)
        day = read_digits(text, 1, 2)
    else:
        month = read_digits(text, 2, 2)
        day = read_digits(text, 2, 2)
    return checked_day(text, year, month, day)


cdef inline int64_t read_clock(Cursor* text) noexcept nogil:
    """10:00:00.5, 9:00 or 100000, as nanoseconds since midnight."""
    cdef unsigned hour, minute = 0, second = 0
    cdef uint64_t pairs
    cdef int64_t fraction = 0
    cdef bint has_seconds = True
    if text.end - text.at >= 8 and read_hours_to_seconds(text.at, &pairs):
        text.at += 8
        hour, minute, second = <uint8_t>pairs, <uint8_t>(pairs >> 24), <uint8_t>(pairs >> 48)
    else:
        hour = read_digits(text, 1 if peek(text, 1) == c':' else 2, 2)
        if accept(text, c':') or is_digit(peek(text, 0)):
            minute = read_digits(text, 2, 2)
        has_seconds = accept(text, c':') or is_digit(peek(text, 0))
        if has_seconds:
            second = read_digits(text, 2, 2)
    if has_seconds and (accept(text, c'.') or accept(text, c',')):
        fraction = read_fraction(text)
    # A leap second, and the 24:00 that ends a day, run over into what follows.
    if minute > 59 or second > 60 or hour > 24 or (hour == 24 and minute + second + fraction > 0):
        text.failed = True
    return <int64_t>(3600 * hour + 60 * minute + second) * SECOND + fraction


cdef inline void skip_utc(Cursor* text) noexcept nogil:
    if text.end - text.at >= 3 and (memcmp(text.at, b"UTC", 3) == 0 or memcmp(text.at, b"GMT", 3) == 0):
        text.at += 3


cdef inline int read_zone(Cursor* text) noexcept nogil:
    """Z, UTC, +01, +0100 or +01:00, as seconds east."""
    cdef int sign, hours, minutes = 0
    accept(text, c' ')
    if accept(text, c'Z') or accept(text, c'z'):
        return 0
    skip_utc(text)
    if accept(text, c'+'):
        sign = 1
    elif accept(text, c'-'):
        sign = -1
    else:
        return 0
    hours = read_digits(text, 2, 2)
    if accept(text, c':') or is_digit(peek(text, 0)):
        minutes = read_digits(text, 2, 2)
    text.failed |= hours > 23 or minutes > 59
    if accept(text, c' '):  # Go follows the offset with the zone's name
        while c'A' <= peek(text, 0) <= c'Z':
            text.at += 1
    return sign * (3600 * hours + 60 * minutes)


cdef inline int64_t read_stamp(Cursor text) noexcept nogil:
    cdef int64_t seconds = DAY_SECONDS * read_date(&text), clock = 0
    if text.at < text.end:
        if text.at[0] in b"Tt :_":
            text.at += 1
        clock = read_clock(&text)
    if text.at < text.end:
        seconds -= read_zone(&text)
    if text.failed or text.at < text.end:
        return INT64_MIN
    if not -9_000_000_000LL < seconds < 9_000_000_000LL:  # near the ends of the range, the clock decides
        seconds, clock = seconds + clock // SECOND, clock % SECOND
    return shifted(scaled(seconds, SECOND), clock)


cdef inline int64_t shifted(int64_t time, int64_t later) noexcept nogil:
    return INT64_MIN if time == INT64_MIN or time > INT64_MAX - later else time + later


cdef inline int64_t epoch_unit(int64_t integer) noexcept nogil:
    """The nanoseconds in the unit that time_of_integer takes for this number, which is not negative."""
    if integer < 100_000_000_000LL:
        return SECOND
    if integer < 100_000_000_000_000LL:
        return 1_000_000
    return 1000 if integer < 100_000_000_000_000_000LL else 1


cdef inline int64_t read_epoch(Cursor text) noexcept nogil:
    cdef bint negative = accept(&text, c'-')
    cdef const uint8_t* start = text.at
    cdef uint64_t integer = 0
    cdef int64_t fraction = 0, time
    cdef int64_t first_eight = last_digits(load64(start), 8) if text.end - start >= 8 else -1
    if first_eight >= 0:
        integer = first_eight
        text.at += 8
    while is_digit(peek(&text, 0)):
        integer = 10 * integer + text.at[0] - c'0'
        text.at += 1
    if not 0 < text.at - start < 20 or integer > <uint64_t>INT64_MAX:
        return INT64_MIN
    if accept(&text, c'.'):
        fraction = read_fraction(&text) * epoch_unit(integer) // SECOND
    time = shifted(time_of_integer(integer), fraction)
    if text.failed or text.at < text.end or time == INT64_MIN:
        return INT64_MIN
    return -time if negative else time


cdef inline bint begins_as_year(const uint8_t* text) noexcept nogil:
    return text[0] == c'2' or (text[0] == c'1' and text[1] == c'9')


cdef inline bint begins_as_number(const Cursor* text) noexcept nogil:
    """False for what could be 20240131, 202401311000 or 20240131100000, which are tried as stamps first."""
    cdef Py_ssize_t length = text.end - text.at
    if not (is_digit(peek(text, 2)) and is_digit(peek(text, 4))):
        return False
    return not (length in (8, 12, 14) and begins_as_year(text.at))


cdef bint may_be_an_hour(const uint8_t* data, size_t length) noexcept nogil:
    cdef Cursor text = Cursor(data, data + length, False)
    if length != 10 or not begins_as_year(data) or read_stamp(text) == INT64_MIN:
        return False
    # From 2030 on, real epoch numbers look like this too, and those of the past must be read.
    return read_epoch(text) // SECOND > wall_clock(NULL) + 2 * DAY_SECONDS


cdef int64_t time_of_text(const uint8_t* data, size_t length) noexcept nogil:
    cdef Cursor text = Cursor(data, data + length, False)
    cdef int64_t time
    while accept(&text, c' '):
        pass
    while text.at < text.end and text.end[-1] == c' ':
        text.end -= 1
    if peek(&text, 0) == c'[' and text.end[-1] == c']':
        text.at += 1
        text.end -= 1
    cdef bint number_first = begins_as_number(&text)
    if number_first:
        if begins_as_year(text.at) and may_be_an_hour(text.at, text.end - text.at):
            return INT64_MIN
        time = read_epoch(text)
        if time != INT64_MIN:
            return time
    time = read_stamp(text)
    return time if time != INT64_MIN or number_first else read_epoch(text)


cdef int64_t time_of_float(double number) noexcept nogil:
    cdef double size = fabs(number)
    if not size < <double>INT64_MAX:  # also for NaN
        return INT64_MIN
    cdef int64_t integer = <int64_t>size, unit = epoch_unit(integer), time
    # Past 2^22 seconds a double has no nanoseconds, so 1700000000.123 is rounded to what was meant.
    cdef int64_t step = 1000 if integer >= 1 << 22 else 1
    time = shifted(time_of_integer(integer), <int64_t>floor((size - integer) * unit / step + 0.5) * step)
    return -time if number < 0 and time != INT64_MIN else time
