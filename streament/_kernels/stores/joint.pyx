"""Joint counts on the ids of several columns."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ..base.bits cimport load32
from .cells cimport CellCounts, is_occupied
from ..values.dictionary cimport GROUP, Dictionary
from ..values.keys cimport Key, bytes_key, bytes_of, scalar_key
from ..base.memory cimport Buffer, release, reserve, resize
from ..base.signals cimport obey_ctrl_c

cnp.import_array()


cdef enum:
    SMALL_GRID = 1 << 14
    LARGEST_GRID = 1 << 30
    CELLS_PER_ENTRY = 6  # a hashed entry takes about as much memory as this many grid cells


cdef JointCounts new_joint(tuple members):
    cdef JointCounts joint = JointCounts.__new__(JointCounts)
    cdef Py_ssize_t member
    joint.arity = len(members)
    resize(&joint.members, joint.arity, sizeof(Py_ssize_t))
    for member in range(joint.arity):
        (<Py_ssize_t*>joint.members.data)[member] = members[member]
    if joint.arity != 2:
        joint.hashed = Dictionary()
    return joint


cdef JointCounts laid_out(JointCounts like, Py_ssize_t height, Py_ssize_t stride):
    cdef JointCounts joint = new_joint((member_at(like, 0), member_at(like, 1)))
    joint.is_float, joint.height, joint.stride = like.is_float, height, stride
    if not stride:
        joint.hashed = Dictionary()
    joint.grow(height * stride or 1)
    return joint


cdef int change_layout(JointCounts self, Py_ssize_t height, Py_ssize_t stride) except -1 with gil:
    """Move a pair's counts to a grid of this shape, or with no stride to a dictionary."""
    cdef JointCounts moved = laid_out(self, height, stride)
    cdef Buffer targets = Buffer(NULL, NULL, 0)
    try:
        with nogil:
            resize(&targets, self.size, 4)
            moved.translate(self, NULL, <uint32_t*>targets.data)
            moved.add_counts(<uint32_t*>targets.data, self, 1)
    finally:
        release(&targets)
    self.cells, moved.cells = moved.cells, self.cells
    self.size, self.height, self.stride, self.hashed = moved.size, height, stride, moved.hashed
    self.review_at = 2 * self.size
    return 0


cdef Py_ssize_t count_occupied(JointCounts self) noexcept nogil:
    cdef Py_ssize_t cell, occupied = 0
    for cell in range(self.size):
        occupied += is_occupied(self, cell)
    return occupied


cdef int locate_packed(JointCounts self, Py_ssize_t count, uint32_t* cells, bint distinct) except -1 nogil:
    """Locate the rows that are in self.packed."""
    cdef const uint32_t* packed = <uint32_t*>self.packed.data
    cdef Key keys[GROUP]
    cdef Py_ssize_t row
    if self.hashed is None:
        for row in range(count):
            cells[row] = packed[2 * row] * self.stride + packed[2 * row + 1]
    elif count > 0:
        for row in range(count):
            keys[row] = bytes_key(<uint8_t*>(packed + row * self.arity), 4 * self.arity)
        if distinct:
            self.hashed.intern_distinct(keys, count, cells)
        else:
            self.hashed.intern(keys, count, cells)
        self.grow(self.hashed.size)
    return 0


cdef int locate_hashed_pairs(
    JointCounts self, const uint32_t* first, const uint32_t* second, Py_ssize_t count, uint32_t* cells
) except -1 nogil:
    cdef Key keys[GROUP]
    cdef Py_ssize_t row
    if count > 0:
        for row in range(count):
            keys[row] = scalar_key(PAIR_TAG, first[row] | <uint64_t>second[row] << 32)
        self.hashed.intern(keys, count, cells)
    return self.grow(self.hashed.size)


@cython.final
cdef class JointCounts(CellCounts):
    def __dealloc__(self):
        release(&self.members)
        release(&self.packed)

    cdef uint32_t member_id(self, Py_ssize_t cell, Py_ssize_t member) noexcept nogil:
        cdef uint32_t stride = self.stride
        if self.hashed is None:
            return <uint32_t>cell % stride if member else <uint32_t>cell // stride
        return load32(bytes_of(<Key*>self.hashed.entries.data + cell) + 4 * member) if cell else 0

    cdef tuple ids_of(self, cnp.ndarray cells):
        cdef Py_ssize_t member, row, count = len(cells)
        cdef cnp.ndarray table = np.empty((self.arity, count), np.uint32)
        cdef uint32_t* ids = <uint32_t*>cnp.PyArray_DATA(table)
        for member in range(self.arity):
            for row in range(count):
                ids[member * count + row] = self.member_id((<uint32_t*>cnp.PyArray_DATA(cells))[row], member)
        return tuple(table)

    cdef int64_t find(self, list ids, size_t room) except -2:
        if self.hashed is None:
            return ids[0] * self.stride + ids[1] if ids[0] < self.height and ids[1] < self.stride else -1
        cdef bytes packed = np.array(ids, np.uint32).tobytes()
        return self.hashed.find_within(bytes_key(packed, len(packed)), room)

    cdef bint holds_missing(self, Py_ssize_t cell) noexcept nogil:
        cdef Py_ssize_t member
        for member in range(self.arity):
            if self.member_id(cell, member) == 0:
                return True
        return False

    cdef int fit(self, Py_ssize_t first, Py_ssize_t second, Py_ssize_t spare_cells) except -1 nogil:
        if self.hashed is None:
            if first <= self.height and second <= self.stride:
                return 0
        elif self.arity != 2 or self.size < self.review_at:
            return self.grow(self.hashed.size)

        cdef Py_ssize_t height = self.height if first <= self.height else first + first // 4
        cdef Py_ssize_t stride = self.stride if second <= self.stride else second + second // 4
        cdef Py_ssize_t cells = height * stride
        if cells > LARGEST_GRID or (
            cells > SMALL_GRID + spare_cells and cells > CELLS_PER_ENTRY * count_occupied(self)
        ):
            self.review_at = 2 * self.size
            return change_layout(self, 0, 0) if self.hashed is None else 0
        if stride != self.stride:
            return change_layout(self, height, stride)
        resize(&self.cells, cells, 8)
        self.height, self.size = height, cells
        return 0

    cdef int locate(
        self, const uint32_t* ids, Py_ssize_t id_stride, Py_ssize_t count, uint32_t* cells
    ) except -1 nogil:
        cdef const uint32_t* first = ids + member_at(self, 0) * id_stride
        cdef const uint32_t* second = ids + member_at(self, 1) * id_stride
        cdef uint32_t stride = self.stride
        cdef Py_ssize_t row, member, group, start = 0
        if self.hashed is None:
            for row in range(count):
                cells[row] = first[row] * stride + second[row]
            return 0
        while start < count:
            group = min(GROUP, count - start)
            if self.arity == 2:
                locate_hashed_pairs(self, first + start, second + start, group, cells + start)
            else:
                reserve(&self.packed, GROUP * self.arity, 4)
                for member in range(self.arity):
                    first = ids + member_at(self, member) * id_stride + start
                    for row in range(group):
                        (<uint32_t*>self.packed.data)[row * self.arity + member] = first[row]
                locate_packed(self, group, cells + start, False)
            start += group
        return 0

    cdef int translate(self, JointCounts other, const Buffer* id_maps, uint32_t* cells) except -1 nogil:
        cdef uint32_t sources[GROUP]
        cdef uint32_t targets[GROUP]
        cdef Py_ssize_t row, member, group, cell = 0, unchecked = 0
        cdef uint32_t id_
        reserve(&self.packed, GROUP * self.arity, 4)
        if self.hashed is not None:
            self.hashed.index()
        while cell < other.size:
            obey_ctrl_c(&unchecked, GROUP if id_maps else 0)
            group = 0
            while cell < other.size and group < GROUP:
                sources[group] = cell
                group += is_occupied(other, cell)
                cell += 1
            for member in range(self.arity):
                for row in range(group):
                    id_ = other.member_id(sources[row], member)
                    if id_maps:
                        id_ = (<uint32_t*>id_maps[member_at(self, member)].data)[id_]
                    (<uint32_t*>self.packed.data)[row * self.arity + member] = id_
            locate_packed(self, group, targets, True)
            for row in range(group):
                cells[sources[row]] = targets[row]
        return 0

    cdef size_t footprint(self) noexcept nogil:
        cdef size_t own = self.cells.size + self.members.size + self.packed.size
        return own if self.hashed is None else own + self.hashed.footprint()
