"""The overflow-checked allocator, which refuses to take the last of the machine's memory."""

from libc.math cimport INFINITY
from libc.stdint cimport SIZE_MAX, uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from .bits cimport prefer_huge_pages


cdef enum:
    HUGE_PAGE = 2 << 20
    CACHE_LINE = 64
    ALIGNED_FROM = 1 << 17  # smaller buffers stay exact, so that a sanitizer sees every overrun
    SPARE_FROM = 4 << 20
    SPARE = 16
    CHECK_EVERY = 32 << 20  # bytes of growth between two looks at the free memory

# Threads race on this, which only moves the next check a little.
cdef Py_ssize_t unchecked_growth = 0
cdef Py_ssize_t until_failure = 0


def fail_allocation(Py_ssize_t nth):
    """For tests: make the nth allocation from now fail, or none for 0. Returns how many were still to go."""
    global until_failure
    before, until_failure = until_failure, nth
    return before


cdef int refuse(size_t count, size_t item_size) except -1 with gil:
    raise MemoryError(f"no room for {(<object>count * item_size + 0xFFFFF) >> 20:,} MiB more")


cdef Py_ssize_t largest_safe_size() except -1 with gil:
    from . import headroom  # late, since most programs never get here

    # Half, because pages handed out earlier only count as used once they are written.
    return max(0, headroom.available_bytes() // 2 - CHECK_EVERY)


cdef bint is_address_space_free() except -1 with gil:
    """Under `ulimit -v`, pages count as soon as they are reserved."""
    from . import headroom

    return headroom.address_space_left() == INFINITY


cdef int resize(Buffer* buffer, size_t count, size_t item_size) except -1 nogil:
    global unchecked_growth, until_failure
    if until_failure:
        until_failure -= 1
        if not until_failure:
            refuse(count, item_size)
    if item_size and count > (SIZE_MAX // 64) // item_size:
        refuse(count, item_size)
    cdef size_t size = count * item_size
    # Pages cost nothing until they are written, and a buffer that has grown is likely to grow again.
    cdef bint spare = 0 < buffer.size < size and size >= SPARE_FROM
    cdef size_t safe_size = 0
    if spare or unchecked_growth + <Py_ssize_t>size > CHECK_EVERY:
        unchecked_growth, safe_size = 0, largest_safe_size()
        if size > safe_size:
            refuse(count, item_size)
    else:
        unchecked_growth += size

    if buffer.size < size <= reserved_bytes(buffer):
        buffer.size = size
        advise(buffer)
        return 0
    spare = spare and SPARE * size <= safe_size // 2 and is_address_space_free()
    cdef Buffer moved = allocate(size, SPARE * size if spare else size)
    if moved.block == NULL:
        refuse(count, item_size)
    advise(&moved)
    if buffer.size:
        memcpy(moved.data, buffer.data, min(size, buffer.size))
    release(buffer)
    buffer[0] = moved
    return 0


cdef Buffer allocate(size_t size, size_t reserved) noexcept nogil:
    """A huge buffer has how far it may grow in place written just before it."""
    cdef bint huge = size >= HUGE_PAGE
    cdef size_t alignment = HUGE_PAGE if huge else CACHE_LINE if size >= ALIGNED_FROM else 1
    cdef size_t header = huge * sizeof(size_t)
    cdef void* block = calloc(header + reserved + alignment, 1)
    cdef void* data = <void*>((<uintptr_t>block + header + alignment - 1) & ~(alignment - 1))
    if block and huge:
        (<size_t*>data)[-1] = reserved
    return Buffer(data, block, size)


cdef inline size_t reserved_bytes(const Buffer* buffer) noexcept nogil:
    return (<size_t*>buffer.data)[-1] if buffer.size >= HUGE_PAGE and buffer.data != buffer.block else 0


cdef inline void advise(const Buffer* buffer) noexcept nogil:
    if buffer.size >= HUGE_PAGE:
        prefer_huge_pages(buffer.data, buffer.size & ~<size_t>(HUGE_PAGE - 1))


cdef int allocate_tightly(Buffer* buffer, size_t size) except -1 nogil:
    cdef void* block = calloc(size, 1)
    if block == NULL:
        refuse(size, 1)
    buffer[0] = Buffer(block, block, size)
    return 0


cdef void release(Buffer* buffer) noexcept nogil:
    global unchecked_growth
    unchecked_growth = max(0, unchecked_growth - <Py_ssize_t>buffer.size)
    free(buffer.block)
    buffer[0] = Buffer(NULL, NULL, 0)
