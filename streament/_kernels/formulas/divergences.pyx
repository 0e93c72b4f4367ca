"""Divergences of two aligned arrays of counts, in nats, the same to the last bit in any order."""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, frexp, ldexp, log

cnp.import_array()

cdef enum Measure:
    CROSS_ENTROPY
    KL
    JS
    PSI

cdef enum:
    GRIDS = 3

cdef double LARGEST_TERM = 1024  # A share times the logarithm of a ratio of two floats stays below this.


# Each term is split over three ever finer grids, and on a grid, addition is exact.
# Demmel and Nguyen (2013), Fast reproducible floating-point summation.
cdef struct Sum:
    double scale
    double rounder[GRIDS]  # Adding this and taking it away rounds to the grid.
    double part[GRIDS]


cdef inline Sum start_sum(double largest, Py_ssize_t size) noexcept nogil:
    cdef Sum result
    cdef int exponent, size_bits, grid
    frexp(largest, &exponent)
    frexp(size, &size_bits)
    result.scale = ldexp(1, -max(exponent, -1000))
    for grid in range(GRIDS):
        result.rounder[grid], result.part[grid] = ldexp(3, size_bits + grid * (size_bits - 51)), 0
    return result


cdef inline void add(Sum* total, double term) noexcept nogil:
    cdef double rounded
    cdef int grid
    term *= total.scale
    for grid in range(GRIDS):
        rounded = (term + total.rounder[grid]) - total.rounder[grid]
        total.part[grid] += rounded
        term -= rounded


cdef inline double finish(const Sum* total) noexcept nogil:
    return (total.part[0] + (total.part[1] + total.part[2])) / total.scale


@cython.final
cdef class Sides:
    """Two distributions over the values that either has. Each pair of counts stands for `repeats` values."""

    cdef list arrays
    cdef const double* p
    cdef const double* q
    cdef const double* repeats  # NULL if every pair stands for one value.
    cdef Py_ssize_t size
    cdef double smoothing
    cdef readonly double p_total, q_total  # With the smoothing.

    def __cinit__(self, p, q, repeats=None, double smoothing=0):
        self.arrays, self.size, self.smoothing = [], len(p), smoothing
        self.p, self.q = self.hold(p), self.hold(q)
        if repeats is not None:
            self.repeats = self.hold(repeats)
        with nogil:
            self.p_total, self.q_total = self.total(self.p), self.total(self.q)

    cdef const double* hold(self, counts) except NULL:
        cdef cnp.ndarray array = cnp.PyArray_FROMANY(counts, cnp.NPY_FLOAT64, 1, 1, cnp.NPY_ARRAY_IN_ARRAY)
        if cnp.PyArray_SIZE(array) != self.size:
            raise ValueError("p and q must have the same length")
        self.arrays.append(array)
        return <const double*>cnp.PyArray_DATA(array)

    cdef inline double repeat(self, Py_ssize_t i) noexcept nogil:
        if self.p[i] == 0 and self.q[i] == 0:
            return 0
        return self.repeats[i] if self.repeats != NULL else 1

    cdef double total(self, const double* counts) except -1 nogil:
        cdef double largest = 0, term
        cdef bint filled = False
        cdef Py_ssize_t i
        for i in range(self.size):
            term = (counts[i] + self.smoothing) * self.repeat(i)
            if not (counts[i] >= 0 and term < INFINITY):
                raise ValueError("counts must be finite and not negative")
            filled |= counts[i] > 0
            largest = max(largest, term)
        if not filled and counts == self.p:
            raise ValueError("cannot compare distributions when p is empty")
        if not filled:
            raise ValueError("cannot compare distributions when q is empty")
        cdef Sum total = start_sum(largest, self.size)
        for i in range(self.size):
            add(&total, (counts[i] + self.smoothing) * self.repeat(i))
        return finish(&total)

    def cross_entropy(self):
        return self.nats(CROSS_ENTROPY)

    def kl(self):
        return self.nats(KL)

    def js(self):
        return self.nats(JS)

    def psi(self):
        return self.nats(PSI)

    cdef double nats(self, Measure measure) noexcept:
        cdef Sum total = start_sum(LARGEST_TERM, self.size)
        cdef double p, q, repeat
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.size):
                repeat = self.repeat(i)
                if repeat == 0:
                    continue
                p, q = self.p[i] + self.smoothing, self.q[i] + self.smoothing
                if (q == 0 and measure != JS) or (p == 0 and measure == PSI):
                    return INFINITY
                add(&total, repeat * term_of(measure, p / self.p_total, q / self.q_total))
        return finish(&total)


cdef inline double weighted_log_ratio(double p, double q) noexcept nogil:
    """p log(p / q). A share may be too small to divide by, or to be told from 0."""
    if p == 0:
        return 0
    return p * (log(p / q) if q > 1e-300 else log(p) - log(max(q, 5e-324)))


cdef inline double term_of(Measure measure, double p, double q) noexcept nogil:
    if measure == JS:
        return (weighted_log_ratio(p, (p + q) / 2) + weighted_log_ratio(q, (p + q) / 2)) / 2
    if measure == KL:
        return weighted_log_ratio(p, q)
    if measure == PSI:
        return weighted_log_ratio(p, q) + weighted_log_ratio(q, p)
    return p * weighted_log_ratio(1, q)
