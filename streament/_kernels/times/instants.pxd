from libc.stdint cimport int64_t


# Nanoseconds since 1970, or INT64_MIN for a missing value.
cpdef int64_t instant(object value) except? -1
