# The arithmetic of an entropy sum: H = log2(N) - sum(c * log2(c)) / N.
from libc.math cimport frexp, log2
from libc.stdint cimport int64_t, uint64_t

from ..base.bits cimport multiply_high


cdef enum:
    FRACTION_BITS = 57  # leaves room for a count below 2**63 times a logarithm below 2**6


# A 128-bit fixed-point number. Integer sums do not depend on their order and cannot drift.
cdef struct Wide:
    uint64_t low
    uint64_t high

# A double with the rounding error of its additions kept beside it.
cdef struct Compensated:
    double rounded
    double error


cdef inline uint64_t fixed_log2(int64_t count) noexcept nogil:
    """The one logarithm of integer counts. Splitting off the exponent keeps every bit for the fraction."""
    cdef int exponent
    cdef double fraction = log2(2 * frexp(<double>count, &exponent))
    cdef uint64_t one = <uint64_t>1 << FRACTION_BITS
    return (exponent - 1) * one + <uint64_t><int64_t>(fraction * <double>one)


cdef inline void add_product(Wide* total, uint64_t a, uint64_t b) noexcept nogil:
    total.low += a * b
    total.high += multiply_high(a, b) + (total.low < a * b)


cdef inline void subtract_product(Wide* total, uint64_t a, uint64_t b) noexcept nogil:
    total.high -= multiply_high(a, b) + (total.low < a * b)
    total.low -= a * b


cdef inline void add_compensated(Compensated* total, double term) noexcept nogil:
    cdef double rounded = total.rounded + term
    cdef double taken = rounded - total.rounded
    total.error += (total.rounded - (rounded - taken)) + (term - taken)
    total.rounded = rounded


cdef inline double value_of(Compensated total) noexcept nogil:
    return total.rounded + total.error


cdef inline double float_term(double weight) noexcept nogil:
    return weight * log2(weight) if weight > 0 else 0
