"""Chooses the vector instructions once, at run time."""

import os

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from * nogil:
    """
    #define STREAMENT_VECTORS
    #include "intrinsics.h"
    """
    ctypedef struct st_path:
        const char* name
        int (*match)(const uint8_t*, size_t, const uint8_t*, uint64_t*) noexcept nogil
        size_t (*positions)(const uint64_t*, size_t, uint32_t, uint32_t*) noexcept nogil
    int st_find_paths(st_path* paths)


cdef st_path paths[4]
cdef int path_count = st_find_paths(paths)
cdef st_path* chosen = &paths[0]


cdef bint match_bytes(
    const uint8_t* data, size_t chunks, const uint8_t* wanted, uint64_t* masks
) noexcept nogil:
    return chosen.match(data, chunks, wanted, masks)


cdef size_t bit_positions(const uint64_t* masks, size_t chunks, uint32_t base, uint32_t* out) noexcept nogil:
    return chosen.positions(masks, chunks, base, out)


def available():
    """The instruction sets that this CPU can run, fastest first."""
    return [paths[index].name.decode() for index in range(path_count)]


def current():
    return chosen.name.decode()


def choose(name):
    global chosen
    if name not in available():
        raise ValueError(f"STREAMENT_SIMD is {name!r}, but this CPU offers: {', '.join(available())}")
    chosen = &paths[<int>available().index(name)]


choose(os.environ.get("STREAMENT_SIMD") or current())
