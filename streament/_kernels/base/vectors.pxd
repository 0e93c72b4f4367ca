from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef enum:
    CHUNK = 64  # bytes that one mask covers


# For each chunk, writes four masks: where it holds wanted[0], ... wanted[3].
# Returns whether any byte was outside ASCII.
cdef bint match_bytes(
    const uint8_t* data, size_t chunks, const uint8_t* wanted, uint64_t* masks
) noexcept nogil

# Writes base + the offset of every set bit of one mask a chunk, and returns how many.
# It may scribble on 16 more entries of out.
cdef size_t bit_positions(const uint64_t* masks, size_t chunks, uint32_t base, uint32_t* out) noexcept nogil
