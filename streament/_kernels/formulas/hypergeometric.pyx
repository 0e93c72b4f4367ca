"""Expected information in a table whose margins are fixed and whose rows are shuffled, in nats.

A cell of such a table is hypergeometric. One with a small mean is summed over its likely values, and
one with a large mean is expanded in its central moments, so the cost does not grow with the rows.
A margin is given as its distinct integer counts, ascending, and how often each occurs.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport M_PI, cos, fabs, floor, frexp, ldexp, log, log1p, round

import numpy as np

cnp.import_array()

cdef enum:
    LARGE_MEAN = 100  # From here on, the expansion reaches TOLERANCE within MOMENTS terms.
    MOMENTS = 40
    SUPPORT = 256  # A cell with a smaller mean stays below this, but for a chance under NEGLIGIBLE.
    NODES = 16
    FIRST_CONDENSED = 128  # In lower octaves, two nodes would round to the same count.

cdef double NEGLIGIBLE = 1e-17
cdef double TOLERANCE = 1e-12

cdef double N_LOG_N[SUPPORT]
cdef double CHOOSE[MOMENTS][MOMENTS]
cdef double ONES[MOMENTS + 1]


cdef void fill_tables() noexcept:
    cdef int n, k
    for n in range(1, SUPPORT):
        N_LOG_N[n] = n * log(n)
    for n in range(MOMENTS):
        CHOOSE[n][0] = 1
        for k in range(1, n + 1):
            CHOOSE[n][k] = CHOOSE[n - 1][k - 1] + CHOOSE[n - 1][k]
        ONES[n + 1] = 1


fill_tables()


cdef struct Likely:
    int first
    int last
    double total
    double weight[SUPPORT]  # The cell is n with probability weight[n] / total, for first <= n <= last.


cdef void find_likely(Likely* cell, double a, double b, double rows) noexcept nogil:
    """Walk outwards from the mode by the ratio of neighbouring probabilities."""
    cdef double rest = rows - a - b, cutoff = NEGLIGIBLE * min(a * b / rows, 1.0)
    cdef double weight = 1, total = 1
    cdef int mode = <int>floor((a + 1) * (b + 1) / (rows + 2))
    cdef int n = mode
    cell.weight[mode] = 1
    while weight > cutoff and n + 1 < SUPPORT and n < min(a, b):
        weight *= (a - n) * (b - n) / ((n + 1) * (rest + n + 1))
        n += 1
        cell.weight[n] = weight
        total += weight
    cell.last = n
    n, weight = mode, 1
    while weight > cutoff and n > max(0.0, -rest):
        weight *= n * (rest + n) / ((a - n + 1) * (b - n + 1))
        n -= 1
        cell.weight[n] = weight
        total += weight
    cell.first, cell.total = n, total


cdef double expand(double a, double b, double rows, const double* factor) noexcept nogil:
    """The Taylor series of E[n log(n / mean)], with its k-th term multiplied by factor[k].

    Each central moment follows from the lower ones by the hypergeometric law's Stein identity,
    E[n (rows - a - b + n) f(n)] = E[(a - n) (b - n) f(n + 1)], taken at f(n) = (n - mean)^k.
    """
    cdef double step = -rows / (a * b), scale = -1
    cdef double a_outside = a * (rows - b) / rows, b_outside = b * (rows - a) / rows
    cdef double linear = a_outside + b_outside, constant = a_outside * b_outside
    cdef double shifted[MOMENTS]  # E[(a - n) (b - n) (n - mean)^j]
    cdef double lower = 1, moment = 0, higher, known, term, previous = 1, total = 0
    cdef int j, k
    for k in range(1, MOMENTS):
        known = constant * lower - linear * moment
        higher = k * known
        for j in range(k - 1):
            higher += CHOOSE[k][j] * shifted[j]
        higher /= rows - k
        shifted[k - 1] = higher + known
        lower, moment = moment, higher
        scale *= step
        term = moment * scale / (k * (k + 1))
        total += term * factor[k + 1]
        if fabs(term) + fabs(previous) <= TOLERANCE * total:  # An odd moment alone may vanish.
            break
        previous = term
    return total


cdef double cell_information(double a, double b, double rows) noexcept nogil:
    """E[n log(n / mean)] for the cell whose margins are a and b."""
    cdef double mean = a * b / rows, total = 0
    cdef Likely cell
    cdef int n
    if mean >= LARGE_MEAN:
        return expand(a, b, rows, ONES)
    find_likely(&cell, a, b, rows)
    for n in range(cell.first, cell.last + 1):
        total += cell.weight[n] * N_LOG_N[n]
    return total / cell.total - mean * log(mean)


cdef inline double excess(double change) noexcept nogil:
    """x log x - (x - 1) at x = 1 + change."""
    return (1 + change) * log1p(change) - change if change > -1 else 1


cdef double value_divergence(double count, double small, double large, const double* factor) noexcept nogil:
    """What a value with this pooled count is expected to add to the JS divergence, times small.

    When its share of the small sample is off by a fraction u, its share of the large one is off by
    -u * ratio, and that of their mixture by the mean of the two.
    """
    cdef double rows = small + large, ratio = small / large
    cdef double mean = count * small / rows, total = 0, u
    cdef Likely cell
    cdef int n
    if mean >= LARGE_MEAN:
        return expand(count, small, rows, factor)
    find_likely(&cell, count, small, rows)
    for n in range(cell.first, cell.last + 1):
        u = n / mean - 1
        total += cell.weight[n] * ((excess(u) + excess(-u * ratio)) / 2 - excess(u * (1 - ratio) / 2))
    return mean * total / cell.total


cdef void spread_on_nodes(
    const double* count, const double* repeat, Py_ssize_t size, double start, double* node, double* weight
) noexcept nogil:
    """Lagrange weights on whole Chebyshev nodes of [start, 2 start], by the barycentric formula."""
    cdef double barycentric[NODES]
    cdef double part[NODES]
    cdef double total
    cdef Py_ssize_t i
    cdef int j, k
    for j in range(NODES):
        node[j] = round(start * (1.5 - cos(M_PI * j / (NODES - 1)) / 2))
        weight[j] = 0
    for j in range(NODES):
        total = 1
        for k in range(NODES):
            if k != j:
                total *= (node[j] - node[k]) / start
        barycentric[j] = 1 / total
    for i in range(size):
        for j in range(NODES):
            # The tiny offset only matters on a node, which then takes all of the weight.
            part[j] = barycentric[j] / (count[i] - node[j] + 1e-100)
        total = 0
        for j in range(NODES):
            total += part[j]
        total = repeat[i] / total
        for j in range(NODES):
            weight[j] += part[j] * total


@cython.final
@cython.internal
cdef class Margin:
    """Counts and weights that give the same sum as the margin does, for any smooth function of a count.

    A crowded octave is replaced by NODES counts, which interpolate these expectations to about 1e-13.
    """

    cdef cnp.ndarray storage
    cdef double* count
    cdef double* weight
    cdef Py_ssize_t size

    def __cinit__(self, counts, repeats, double rows):
        cdef cnp.ndarray given = np.array([counts, repeats], np.float64)
        cdef Py_ssize_t size = len(counts)
        self.storage = np.empty(2 * size)
        self.count = <double*>cnp.PyArray_DATA(self.storage)
        self.weight = self.count + size
        cdef const double* count = <const double*>cnp.PyArray_DATA(given)
        for i in range(size):
            if not 1 <= count[i] <= rows:
                raise ValueError(f"a count of {count[i]} does not fit a table of {rows} rows")
        with nogil:
            self.condense(count, count + size, size, rows)

    cdef void condense(
        self, const double* count, const double* repeat, Py_ssize_t size, double rows
    ) noexcept nogil:
        cdef Py_ssize_t i, first = 0, end
        cdef int exponent
        cdef double start
        while first < size:
            frexp(count[first], &exponent)
            start = ldexp(0.5, exponent)
            end = first + 1
            while end < size and count[end] < 2 * start:
                end += 1
            # The expectations stop being smooth as a count nears the number of rows.
            if end - first > NODES and FIRST_CONDENSED <= start <= rows / 8:
                spread_on_nodes(
                    count + first, repeat + first, end - first, start,
                    self.count + self.size, self.weight + self.size,
                )
                self.size += NODES
            else:
                for i in range(first, end):
                    self.count[self.size], self.weight[self.size] = count[i], repeat[i]
                    self.size += 1
            first = end


def mutual_information(row_counts, row_repeats, column_counts, column_repeats, double rows):
    """The expected mutual information of a table with these margins, each of which sums to rows."""
    cdef Margin down = Margin(row_counts, row_repeats, rows)
    cdef Margin across = Margin(column_counts, column_repeats, rows)
    cdef double total = 0, row_total
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(down.size):
            row_total = 0
            for j in range(across.size):
                row_total += across.weight[j] * cell_information(down.count[i], across.count[j], rows)
            total += down.weight[i] * row_total
    return total / rows


def js_divergence(counts, repeats, double small, double large):
    """The expected JS divergence when these pooled counts are dealt into samples of two sizes."""
    if not 1 <= small <= large:
        raise ValueError("the sizes must be at least 1, the smaller first")
    cdef Margin pooled = Margin(counts, repeats, small + large)
    cdef double ratio = small / large, opposite = 1, mixed = 1, total = 0
    cdef double factor[MOMENTS + 1]
    cdef Py_ssize_t i
    with nogil:
        for i in range(MOMENTS + 1):
            factor[i] = (1 + opposite) / 2 - mixed
            opposite *= -ratio
            mixed *= (1 - ratio) / 2
        for i in range(pooled.size):
            total += pooled.weight[i] * value_divergence(pooled.count[i], small, large, factor)
    return total / small
