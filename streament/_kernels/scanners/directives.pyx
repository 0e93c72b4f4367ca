"""W3C extended and Zeek logs, whose `#` lines name the fields of the rows below them."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..values.keys cimport Key, bytes_of, field_key, is_missing, length_of, missing_key
from .lines cimport (
    IGNORED,
    NO_RECORD,
    ROW,
    LineFormatScanner,
    dashed_key,
    next_mark,
    note_present,
    put,
)
from ..base.memory cimport Buffer, release, resize


cdef enum:
    TABS
    SPACES
    QUOTES

cdef enum:  # sources other than a place in the row
    ABSENT = -1
    DATE_AND_TIME = -2


cdef struct Cell:
    Py_ssize_t start
    Py_ssize_t end
    bint has_doubled_quotes
    bint is_quoted


@cython.final
cdef class DirectiveScanner(LineFormatScanner):
    """The dialect is "w3c" or "zeek", and the header holds the names in force at the start."""

    cdef readonly Py_ssize_t header_changes
    cdef list fields, names
    cdef bint is_zeek, trim
    cdef Py_ssize_t cell_count, date_place, time_place
    cdef Buffer cells  # of Cell, for the current row
    cdef Buffer sources  # of Py_ssize_t: each column's place in the row

    def __init__(self, fields, bint strict, dialect, header, bint trim=False):
        if dialect not in ("w3c", "zeek"):
            raise ValueError(f'the dialect must be "w3c" or "zeek", not {dialect!r}')
        LineFormatScanner.__init__(self, len(fields), strict)
        self.sought = b'\n\t "'
        self.complaint = b"this line does not have the fields that the last #Fields line names"
        self.fields, self.is_zeek, self.trim = list(fields), dialect == "zeek", trim
        resize(&self.sources, self.width, sizeof(Py_ssize_t))
        self.follow(list(header))

    def __dealloc__(self):
        release(&self.cells)
        release(&self.sources)

    @property
    def header(self):
        return list(self.names)

    cdef int follow(self, list names) except -1:
        cdef Py_ssize_t column
        places = {name: place for place, name in reversed(list(enumerate(names)))}
        if not self.is_zeek and "date" in places and "time" in places:
            self.date_place, self.time_place = places["date"], places["time"]
            places.setdefault("timestamp", DATE_AND_TIME)
        resize(&self.cells, len(names), sizeof(Cell))
        for column in range(self.width):
            (<Py_ssize_t*>self.sources.data)[column] = places.get(self.fields[column], ABSENT)
            note_present(self, column, self.fields[column] in places)
        self.names, self.cell_count = names, len(names)
        return 0

    cdef int read_directive(self, Py_ssize_t start, Py_ssize_t end) except -1 with gil:
        line = (<const char*>self.text)[start:end]
        if line[:8].lower() == (b"#fields\t" if self.is_zeek else b"#fields:"):
            words = line[8:].split(b"\t") if self.is_zeek else line[8:].split()
            words = [word.strip() for word in words] if self.trim else words
            names = [word.decode("utf-8", "surrogateescape") for word in words]
            if names != self.names:
                self.follow(names)
                self.header_changes += 1
        return IGNORED

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef Py_ssize_t column, source
        cdef Key key
        if self.text[start] == c'#':
            return self.read_directive(start, end)
        if not (
            self.split_at_tabs(start, end) if self.is_zeek or next_mark(self.marks[TABS], start) < end
            else self.split_at_spaces(start, end)
        ):
            return NO_RECORD
        for column in range(self.width):
            source = (<Py_ssize_t*>self.sources.data)[column]
            key = missing_key()
            if source >= 0:
                self.cell_key(source, &key)
            elif source == DATE_AND_TIME:
                self.timestamp_key(&key)
            put(self, column, key)
        return ROW

    cdef inline bint split_at_tabs(self, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t place
        for place in range(self.cell_count):
            if at > end:
                return False
            at = self.read_cell(self.marks[TABS], at, end, <Cell*>self.cells.data + place) + 1
        return at == end + 1 or at == end  # a tab may close the row

    cdef inline bint split_at_spaces(self, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t place = 0
        while at < end:
            if self.text[at] != c' ':
                if place == self.cell_count:
                    return False
                at = self.read_cell(self.marks[SPACES], at, end, <Cell*>self.cells.data + place)
                place += 1
            at += 1
        return place == self.cell_count and at <= end + 1

    cdef inline Py_ssize_t read_cell(
        self, const uint64_t* separators, Py_ssize_t start, Py_ssize_t end, Cell* cell
    ) noexcept nogil:
        """Return where the cell ends, which is past the line's end if its quote stays open."""
        cdef const uint8_t* text = self.text
        cdef Py_ssize_t closing
        cdef bint doubled = False
        if text[start] == c'"' and not self.is_zeek:
            closing = next_mark(self.marks[QUOTES], start + 1)
            while closing < end and text[closing + 1] == c'"':
                closing, doubled = next_mark(self.marks[QUOTES], closing + 2), True
            if closing >= end:
                return end + 1
            # Otherwise a server that quotes nothing logged a value that happens to begin with a quote.
            if min(next_mark(separators, closing), end) == closing + 1:
                cell[0] = Cell(start + 1, closing, doubled, True)
                return closing + 1
        cell[0] = Cell(start, min(next_mark(separators, start), end), False, False)
        return cell.end

    cdef inline int cell_key(self, Py_ssize_t place, Key* key) except -1 nogil:
        cdef Cell cell = (<Cell*>self.cells.data)[place]
        if self.trim and not cell.is_quoted:
            while cell.start < cell.end and self.text[cell.start] == c' ':
                cell.start += 1
            while cell.start < cell.end and self.text[cell.end - 1] == c' ':
                cell.end -= 1
        cdef const uint8_t* value = self.text + cell.start
        cdef uint8_t* single
        cdef Py_ssize_t length = cell.end - cell.start
        if cell.has_doubled_quotes:
            value = single = self.arena.take(length)
            length = 0
            while cell.start < cell.end:
                single[length] = self.text[cell.start]
                cell.start += 1 + (single[length] == c'"')
                length += 1
        elif self.is_zeek and length == 7 and memcmp(value, b"(empty)", 7) == 0:
            length = 0
        key[0] = dashed_key(value, length)
        return 0

    cdef inline int timestamp_key(self, Key* key) except -1 nogil:
        cdef Key date, time
        self.cell_key(self.date_place, &date)
        self.cell_key(self.time_place, &time)
        if is_missing(date) or is_missing(time):
            return 0
        cdef size_t length = length_of(date) + 1 + length_of(time)
        cdef uint8_t* joined = self.arena.take(length)
        memcpy(joined, bytes_of(&date), length_of(date))
        joined[length_of(date)] = c' '
        memcpy(joined + length_of(date) + 1, bytes_of(&time), length_of(time))
        key[0] = field_key(joined, length)
        return 0
