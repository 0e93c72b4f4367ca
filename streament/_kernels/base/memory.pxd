# The one allocator. A zeroed Buffer is a valid empty one, so fields of cdef classes need no setup.
cdef struct Buffer:
    void* data
    void* block  # what to free; data is aligned inside it
    size_t size  # usable bytes at data


# Gives the buffer exactly count items, keeping what fits and zeroing the rest.
# On MemoryError the buffer is unchanged.
cdef int resize(Buffer* buffer, size_t count, size_t item_size) except -1 nogil

# Fills an empty buffer without the up to 2 MiB that aligning it for huge pages may cost.
cdef int allocate_tightly(Buffer* buffer, size_t size) except -1 nogil

cdef void release(Buffer* buffer) noexcept nogil


cdef inline int reserve(Buffer* buffer, size_t count, size_t item_size) except -1 nogil:
    """Make room for count items, at least doubling so that growth is amortized."""
    cdef size_t capacity = buffer.size // item_size
    if count <= capacity:
        return 0
    return resize(buffer, max(count, 2 * capacity), item_size)
