"""Splits bytes into lines, for every format that has one record a line."""

cimport cython
from libc.stdint cimport UINT64_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.bits cimport likely, lowest_bit
from ..values.keys cimport field_key
from ..base.memory cimport release, reserve, resize
from .scanner cimport PADDING, Scanner, after_filler
from ..base.vectors cimport CHUNK, bit_positions, match_bytes


cdef enum:
    SLAB = 16 << 10
    SPARE_POSITIONS = 16  # bit_positions writes past the last one


cdef class LineFormatScanner(Scanner):
    def __init__(self, Py_ssize_t width, bint strict):
        Scanner.__init__(self, width, strict)
        resize(&self.present, width, 1)
        self.sought = b"\n\n\n\n"
        self.complaint = b"this line is no record"

    def __dealloc__(self):
        release(&self.masks)
        release(&self.bitmaps)
        release(&self.line_ends)
        release(&self.last_line)
        release(&self.present)
        release(&self.row_lines)

    @property
    def seen(self):
        """Whether each field has ever been in a record, even without a value."""
        return [(<uint8_t*>self.present.data)[column] != 0 for column in range(self.width)]

    def line_of_row(self, Py_ssize_t row):
        """The line, from 1, that gave this row of the last scan."""
        if not 0 <= row < self.rows:
            raise IndexError(f"the last scan has no row {row}")
        return (<int64_t*>self.row_lines.data)[row]

    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        cdef Py_ssize_t taken, done = 0, slab = SLAB
        self.ascii = True
        while True:
            # Consumed even before its line ends, so that a hole of any length is never held in memory.
            done = after_filler(data, done, size)
            if done == size:
                break
            taken = self.read_slab(data + done, min(slab, size - done))
            if taken == 0 and slab >= size - done:
                break
            done += taken
            # Several lines to a slab, or most bytes would be matched twice.
            if 4 * taken <= 3 * slab:
                slab = min(2 * slab, size)
        if not final or done == size:
            return done
        # A copy of the last line can have the line feed that every search relies on.
        reserve(&self.last_line, size - done + 1 + PADDING, 1)
        memcpy(self.last_line.data, data + done, size - done)
        (<uint8_t*>self.last_line.data)[size - done] = c'\n'
        self.read_slab(<uint8_t*>self.last_line.data, size - done + 1)
        return size

    cdef Py_ssize_t read_slab(self, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        """Read the whole lines of text, and return the bytes that they took."""
        cdef Py_ssize_t count = find_lines(self, text, size), index, start = 0, end, verdict
        cdef const uint32_t* line_ends = <uint32_t*>self.line_ends.data
        self.reserve_rows(self.rows + count)
        reserve(&self.row_lines, self.rows + count, sizeof(int64_t))
        for index in range(count):
            end = line_ends[index]
            self.lines += 1
            while end > start and text[end - 1] == c'\r':
                end -= 1
            if likely(c' ' < text[start] < 0x80):
                verdict = self.read_line(start, end)
            else:
                start = after_filler(text, start, end)
                verdict = IGNORED if is_blank(text, start, end) else self.read_line(start, end)
            if verdict == ROW:
                (<int64_t*>self.row_lines.data)[self.rows] = self.lines
                self.rows += 1
            elif verdict == NO_RECORD:
                self.reject(self.lines, self.complaint)
            start = line_ends[index] + 1
        return start

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        cdef uint64_t* first = self.marks[0]
        cdef uint64_t* second = self.marks[1]
        cdef uint64_t* third = self.marks[2]
        cdef size_t chunk
        for chunk in range(chunks):
            first[chunk] = masks[4 * chunk] | masks[4 * chunk + 1]
            second[chunk] = masks[4 * chunk] | masks[4 * chunk + 2]
            third[chunk] = masks[4 * chunk] | masks[4 * chunk + 3]

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef Py_ssize_t find_lines(LineFormatScanner scanner, const uint8_t* text, Py_ssize_t size) except -1 nogil:
    """Make text the slab, fill its marks and line ends, and return how many lines end in it."""
    cdef size_t chunk, index, count, fed_chunks = 0, chunks = (size + CHUNK - 1) // CHUNK
    reserve(&scanner.masks, 4 * chunks, 8)
    reserve(&scanner.bitmaps, 4 * (chunks + 1), 8)
    cdef uint64_t* masks = <uint64_t*>scanner.masks.data
    cdef uint64_t* feeds = <uint64_t*>scanner.bitmaps.data
    if match_bytes(text, chunks, scanner.sought, masks):
        scanner.ascii = False
    for chunk in range(chunks):
        feeds[chunk] = masks[4 * chunk]
        fed_chunks += masks[4 * chunk] != 0
    reserve(&scanner.line_ends, CHUNK * fed_chunks + SPARE_POSITIONS, 4)
    feeds[chunks - 1] &= UINT64_MAX >> (CHUNK * chunks - size)  # none from the padding
    for index in range(3):
        scanner.marks[index] = feeds + (index + 1) * (chunks + 1)
    scanner.text = text
    scanner.origin += scanner.slab_size
    scanner.slab_size = size
    scanner.mark(masks, chunks)
    if scanner.short_lines:
        count = bit_positions(feeds, chunks, 0, <uint32_t*>scanner.line_ends.data)
    else:
        count = sparse_positions(feeds, chunks, <uint32_t*>scanner.line_ends.data)
    scanner.short_lines = 2 * count > chunks
    return count


cdef inline size_t sparse_positions(const uint64_t* masks, size_t chunks, uint32_t* out) noexcept nogil:
    """As bit_positions, but several times as fast while hardly any chunk has two bits."""
    cdef size_t chunk, count = 0
    cdef uint64_t mask
    for chunk in range(chunks):
        mask = masks[chunk]
        while True:
            out[count] = CHUNK * chunk + lowest_bit(mask | (<uint64_t>1 << 63))  # kept only if mask is not 0
            count += mask != 0
            mask &= mask - 1
            if likely(mask == 0):
                break
    return count


cdef inline bint is_blank(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    while text[start] in b" \t\r":
        start += 1
    return start >= end


@cython.final
cdef class LineScanner(LineFormatScanner):
    """One column: the whole line or, with trim, the line without the white space at its end."""

    cdef bint trim

    def __init__(self, bint strict, bint trim=False):
        LineFormatScanner.__init__(self, 1, strict)
        self.trim = trim

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        pass

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        while self.trim and self.text[end - 1] in b" \t":
            end -= 1
        put(self, 0, field_key(self.text + start, end - start))
        note_present(self, 0, True)
        return ROW
