"""What all format scanners share: the buffer contract, the output columns and bad records."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint8_t

from ..values.arena cimport Arena
from ..base.bits cimport item_at
from ..columns.column cimport KeyColumn
from ..values.keys cimport Key
from ..base.memory cimport release, resize


cdef enum:
    LINES_REMEMBERED = 5
    LARGEST_SCAN = 1 << 30  # positions are 32-bit


class BadRecord(ValueError):
    """A record that cannot be read. Its line counts from 1, on from the scanner's own `lines`."""

    def __init__(self, line, cause):
        super().__init__(line, cause)
        self.line, self.cause = line, cause


cdef class Scanner:
    def __init__(self, Py_ssize_t width, bint strict):
        self.columns = tuple([KeyColumn() for _ in range(width)])
        self.skipped_lines = []
        self.arena = Arena()
        resize(&self.outputs, width, sizeof(Key*))
        self.width, self.capacity, self.strict = width, 0, strict

    def __dealloc__(self):
        release(&self.outputs)

    def scan(self, buffer, Py_ssize_t start, Py_ssize_t stop, bint final):
        """Read the whole records in buffer[start:stop], and return where the unread rest begins.

        A record begins at start, and PADDING more bytes follow stop. The columns point into the buffer,
        which must not change while they are in use.
        """
        cdef Py_buffer view
        cdef KeyColumn column
        if self.columns is None:
            raise TypeError("the scanner was not initialised")
        PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)
        try:
            if not 0 <= start <= stop <= view.len - PADDING or stop - start > LARGEST_SCAN:
                raise ValueError(f"cannot scan {start}:{stop} of {view.len} bytes with {PADDING} to spare")
            self.rows, self.ascii = 0, False
            self.arena.reset()
            lender = (memoryview(buffer), self.arena)
            for column in self.columns:
                column.length, column.lender = 0, lender
            with nogil:
                start += self.parse(<const uint8_t*>view.buf + start, stop - start, final)
            for column in self.columns:
                column.length = self.rows
            return start
        finally:
            PyBuffer_Release(&view)

    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int reserve_rows(self, Py_ssize_t rows) except -1 nogil:
        cdef Py_ssize_t index
        if rows <= self.capacity:
            return 0
        rows = max(rows, 2 * self.capacity)
        for index in range(self.width):
            resize(&(<KeyColumn>item_at(self.columns, index)).buffer, rows, sizeof(Key))
            (<void**>self.outputs.data)[index] = (<KeyColumn>item_at(self.columns, index)).buffer.data
        self.capacity = rows
        return 0

    cdef int reject(self, int64_t line, const char* cause) except -1 nogil:
        if self.strict or self.skipped < LINES_REMEMBERED:
            report(self, line, cause)
        self.skipped += 1
        return 0


cdef int report(Scanner scanner, int64_t line, const char* cause) except -1 with gil:
    if scanner.strict:
        raise BadRecord(line, cause.decode())
    scanner.skipped_lines.append(line)
    return 0
