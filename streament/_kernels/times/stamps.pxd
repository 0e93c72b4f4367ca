from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t


# A time is nanoseconds since 1970 in an int64. INT64_MIN stands for none, here for whatever cause.
cdef int64_t time_of_text(const uint8_t* text, size_t length) noexcept nogil  # reads only the text
cdef int64_t time_of_float(double number) noexcept nogil
# Whether the text is like 2025030409: a date and an hour, or else an epoch number that is yet to come.
cdef bint may_be_an_hour(const uint8_t* text, size_t length) noexcept nogil


cdef inline int64_t scaled(int64_t count, int64_t unit) noexcept nogil:
    return count * unit if -(INT64_MAX // unit) <= count <= INT64_MAX // unit else INT64_MIN


cdef inline int64_t time_of_integer(int64_t number) noexcept nogil:
    """Each finer unit takes over at March 1973, where the one before has passed the year 5000."""
    if -100_000_000_000LL < number < 100_000_000_000LL:
        return scaled(number, 1_000_000_000)
    if -100_000_000_000_000LL < number < 100_000_000_000_000LL:
        return scaled(number, 1_000_000)
    if -100_000_000_000_000_000LL < number < 100_000_000_000_000_000LL:
        return scaled(number, 1000)
    return number


cdef inline int64_t days_since_1970(unsigned year, unsigned month, unsigned day) noexcept nogil:
    # In years that begin in March, the leap day comes last. One more era of 400 keeps year 0 positive.
    cdef unsigned years = year + 400 - (month < 3), months = month + 9 if month < 3 else month - 3
    cdef int64_t days_before_year = 365 * years + years // 4 - years // 100 + years // 400
    cdef int64_t days_before_month = (153 * months + 2) // 5  # each five months from March have 153 days
    cdef int64_t first_of_1970 = 865_566
    return days_before_year + days_before_month + day - first_of_1970
