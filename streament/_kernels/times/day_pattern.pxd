from libc.stdint cimport INT64_MIN, UINT64_MAX, int64_t, uint8_t, uint64_t

from ..base.bits cimport load64
from ..base.digits cimport is_digit, last_digits, read_hours_to_seconds


# A stamp such as 2024-01-31T10:00:00.5Z or 31/Jan/2024:10:00:00 +0000, less its time of day.
# Another that differs only there needs no parsing.
cdef struct DayPattern:
    size_t length  # 0 if there is no pattern
    size_t clock  # where the hours are
    uint64_t head[2]  # the bytes before them
    uint64_t zone, zone_mask  # in the last eight bytes
    int decimals
    uint8_t decimal_mark
    int64_t decimal_unit
    int64_t midnight


cdef inline int64_t time_of_day(const DayPattern* pattern, const uint8_t* text) noexcept nogil:
    """Nanoseconds since midnight, or -1."""
    cdef const uint8_t* clock = text + pattern.clock
    cdef uint64_t pairs
    cdef int64_t fraction = 0
    if not read_hours_to_seconds(clock, &pairs):
        return -1
    cdef int64_t hour = <uint8_t>pairs, minute = <uint8_t>(pairs >> 24), second = <uint8_t>(pairs >> 48)
    if pattern.decimals:
        fraction = last_digits(load64(clock + 1 + pattern.decimals), min(pattern.decimals, 8))
        if fraction < 0 or clock[8] != pattern.decimal_mark or not is_digit(clock[9]):
            return -1
        if pattern.decimals == 9:
            fraction += (clock[9] - c'0') * 100_000_000
    if hour > 23 or minute > 59 or second > 59:
        return -1
    return (3600 * hour + 60 * minute + second) * 1_000_000_000 + fraction * pattern.decimal_unit


cdef inline int64_t time_by_pattern(
    const DayPattern* pattern, const uint8_t* text, size_t length
) noexcept nogil:
    """The time, or INT64_MIN if the text does not fit."""
    if length != pattern.length or (
        (load64(text) ^ pattern.head[0])
        | (load64(text + pattern.clock - 8) ^ pattern.head[1])
        | ((load64(text + length - 8) & pattern.zone_mask) ^ pattern.zone)
    ) != 0:
        return INT64_MIN
    cdef int64_t clock = time_of_day(pattern, text)
    return pattern.midnight + clock if clock >= 0 else INT64_MIN


cdef inline void learn_pattern(
    DayPattern* pattern, const uint8_t* text, size_t length, int64_t time
) noexcept nogil:
    """Take the pattern of a text that was read as this time, if it has one."""
    pattern.length = 0
    # Near the ends of the range, another time of the same day may lie outside it.
    if length < 19 or not -9_000_000_000_000_000_000LL < time < 9_000_000_000_000_000_000LL:
        return
    if text[4] in b"-/" and text[7] == text[4] and is_digit(text[9]) and text[10] in b"T ":
        pattern.clock = 11  # after 2024-01-31T
    elif length >= 20 and text[2] == c'/' and text[11] == c':':
        pattern.clock = 12  # after 31/Jan/2024:
    else:
        return
    cdef size_t at = pattern.clock + 8
    pattern.decimals, pattern.decimal_unit = 0, 1_000_000_000
    if at < length and text[at] in b".,":
        pattern.decimal_mark = text[at]
        at += 1
        while at < length and is_digit(text[at]) and pattern.decimals < 9:
            at += 1
            pattern.decimals += 1
            pattern.decimal_unit //= 10
    cdef int64_t clock = time_of_day(pattern, text)
    if clock < 0 or length - at > 7:
        return
    pattern.length, pattern.midnight = length, time - clock
    pattern.head[0], pattern.head[1] = load64(text), load64(text + pattern.clock - 8)
    pattern.zone_mask = ~(UINT64_MAX >> (8 * (length - at)))
    pattern.zone = load64(text + length - 8) & pattern.zone_mask
