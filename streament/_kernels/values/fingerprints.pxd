# Hashes of canonical keys that are the same in every process. Saved sketches hold them, so any change
# here, or in hash_key, needs a new FINGERPRINT_VERSION.
from libc.stdint cimport uint64_t

from .keys cimport Key


cdef enum:
    INCOMPLETE_BIT = 31  # set for a missing value, and for a tuple that holds one


cdef inline uint64_t is_incomplete(uint64_t fingerprint) noexcept nogil:
    return fingerprint >> INCOMPLETE_BIT & 1


cdef inline uint64_t finished(uint64_t bits, uint64_t incomplete) noexcept nogil:
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL  # SplitMix64's constants
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return (bits ^ bits >> 31) & ~(<uint64_t>1 << INCOMPLETE_BIT) | incomplete << INCOMPLETE_BIT


cdef inline uint64_t followed_by(uint64_t first, uint64_t second) noexcept nogil:
    """The fingerprint of a tuple with one more part."""
    return finished(first * 0x9E3779B97F4A7C15ULL + second, is_incomplete(first | second))


# Returns 1 if some value could only be given a fingerprint that holds in this process alone.
cdef int fingerprint_keys(const Key* keys, Py_ssize_t count, uint64_t* fingerprints) except -1 nogil
