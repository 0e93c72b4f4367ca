"""Groups equal counts. However many values there are, most counts are small, so few groups are left."""

cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

import numpy as np

cnp.import_array()

cdef enum:
    SMALL = 1024
    SMALL_IN_PAIR = 64  # A power of two, so that one comparison tests both counts.


cdef cnp.ndarray as_integers(counts):
    return cnp.PyArray_FROMANY(counts, cnp.NPY_INT64, 1, 1, cnp.NPY_ARRAY_IN_ARRAY)


def group_integers(counts):
    """The distinct counts other than 0, with how often each occurs. Valid counts come out ascending."""
    cdef cnp.ndarray source = as_integers(counts)
    cdef Py_ssize_t i, size = cnp.PyArray_SIZE(source), large_size = 0, groups = 0
    cdef cnp.ndarray large = np.empty(size, np.int64)
    cdef const int64_t* count = <const int64_t*>cnp.PyArray_DATA(source)
    cdef int64_t* large_count = <int64_t*>cnp.PyArray_DATA(large)
    cdef int64_t store[SMALL]
    with nogil:
        memset(store, 0, sizeof(store))
        for i in range(size):
            if <uint64_t>count[i] < SMALL:
                store[count[i]] += 1
            else:
                large_count[large_size] = count[i]
                large_size += 1
    large[:large_size].sort()

    cdef cnp.ndarray values = np.empty(SMALL + large_size), repeats = np.empty(SMALL + large_size)
    cdef double* value = <double*>cnp.PyArray_DATA(values)
    cdef double* repeat = <double*>cnp.PyArray_DATA(repeats)
    for i in range(1, SMALL):
        if store[i]:
            value[groups], repeat[groups] = i, store[i]
            groups += 1
    for i in range(large_size):
        if i and large_count[i] == large_count[i - 1]:
            repeat[groups - 1] += 1
        else:
            value[groups], repeat[groups] = large_count[i], 1
            groups += 1
    return values[:groups], repeats[:groups]


def group_integer_pairs(p, q):
    """The pairs other than (0, 0) as (p, q, repeats). Only small pairs are grouped, and none are sorted."""
    cdef cnp.ndarray left = as_integers(p), right = as_integers(q)
    cdef Py_ssize_t i, size = cnp.PyArray_SIZE(left), groups = 0
    if cnp.PyArray_SIZE(right) != size:
        raise ValueError("p and q must have the same length")
    cdef const int64_t* p_count = <const int64_t*>cnp.PyArray_DATA(left)
    cdef const int64_t* q_count = <const int64_t*>cnp.PyArray_DATA(right)
    cdef cnp.ndarray p_values = np.empty(size), q_values = np.empty(size), repeats = np.empty(size)
    cdef double* p_value = <double*>cnp.PyArray_DATA(p_values)
    cdef double* q_value = <double*>cnp.PyArray_DATA(q_values)
    cdef double* repeat = <double*>cnp.PyArray_DATA(repeats)
    cdef int64_t store[SMALL_IN_PAIR * SMALL_IN_PAIR]
    with nogil:
        memset(store, 0, sizeof(store))
        for i in range(size):
            if <uint64_t>(p_count[i] | q_count[i]) < SMALL_IN_PAIR:
                store[p_count[i] * SMALL_IN_PAIR + q_count[i]] += 1
            else:
                p_value[groups], q_value[groups], repeat[groups] = p_count[i], q_count[i], 1
                groups += 1
        for i in range(1, SMALL_IN_PAIR * SMALL_IN_PAIR):
            if store[i]:
                p_value[groups], q_value[groups] = i // SMALL_IN_PAIR, i % SMALL_IN_PAIR
                repeat[groups] = store[i]
                groups += 1
    return p_values[:groups], q_values[:groups], repeats[:groups]
