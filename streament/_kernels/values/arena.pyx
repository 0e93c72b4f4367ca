"""Stable storage for long values."""

import sys

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .keys cimport OBJECT, Key, bytes_of, length_of, tag_of
from ..base.memory cimport Buffer, release, reserve, resize


cdef enum:
    SLACK = 16
    SMALLEST_BLOCK = 256
    HUGE_BLOCK = 2 << 20


@cython.final
@cython.no_gc_clear
cdef class Arena:
    def __dealloc__(self):
        cdef size_t index
        for index in range(self.block_count):
            release(<Buffer*>self.blocks.data + index)
        release(&self.blocks)

    cdef uint8_t* take(self, size_t size) except NULL nogil:
        cdef Buffer* block
        if size + SLACK > self.room:
            reserve(&self.blocks, self.block_count + 1, sizeof(Buffer))
            block = <Buffer*>self.blocks.data + self.block_count
            resize(block, max(size + SLACK, min(self.nbytes + SMALLEST_BLOCK, <size_t>HUGE_BLOCK)), 1)
            self.block_count += 1
            self.nbytes += block.size
            self.next, self.room = <uint8_t*>block.data, block.size
        self.next += size
        self.room -= size
        return self.next - size

    cdef int keep(self, Key* key) except -1 nogil:
        if tag_of(key[0]) == OBJECT:
            return keep_object(self, <void*><size_t>key.low)
        key.low = <size_t>memcpy(self.take(length_of(key[0])), bytes_of(key), length_of(key[0]))
        return 0

    cdef void reset(self) noexcept:
        cdef Buffer* blocks = <Buffer*>self.blocks.data
        self.objects = None
        while self.block_count > 1:
            self.block_count -= 1
            if blocks[0].size < blocks[self.block_count].size:
                blocks[0], blocks[self.block_count] = blocks[self.block_count], blocks[0]
            release(blocks + self.block_count)
        if self.block_count:
            self.next, self.room = <uint8_t*>blocks.data, blocks.size
        self.nbytes = self.room


cdef int keep_object(Arena arena, void* value) except -1 with gil:
    if arena.objects is None:
        arena.objects = []
    arena.objects.append(<object>value)
    arena.nbytes += sizeof(void*) + object_bytes(<object>value)
    return 0


cdef size_t object_bytes(object value) except 0:
    cdef size_t size = sys.getsizeof(value) or 1
    if isinstance(value, (tuple, frozenset)):
        for item in value:
            size += object_bytes(item)
    return size
