"""W3C extended and Zeek logs, whose `#` lines name the fields of the rows below them."""

import re
from collections import namedtuple

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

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
    string_key,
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


# All that the directives so far have said. The names are text, and the rest are bytes, which only Zeek sets.
Header = namedtuple(
    "Header", "names separator unset_field empty_field", defaults=(b"\t", b"-", b"(empty)"), module=__name__
)


cdef struct Marker:
    const uint8_t* data
    Py_ssize_t length


@cython.final
cdef class DirectiveScanner(LineFormatScanner):
    """The dialect is "w3c" or "zeek". The header is the Header in force at the start, or only its names."""

    cdef readonly object header
    cdef readonly Py_ssize_t header_changes
    cdef list fields
    cdef bint is_zeek, trim
    cdef bint has_tabs  # as its separator
    cdef Marker separator, unset_field, empty_field  # they point into the header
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
        self.follow(header if isinstance(header, Header) else Header(tuple(header)))

    def __dealloc__(self):
        release(&self.cells)
        release(&self.sources)

    cdef int follow(self, header) except -1:
        cdef Py_ssize_t column
        places = {name: place for place, name in reversed(list(enumerate(header.names)))}
        if not self.is_zeek and "date" in places and "time" in places:
            self.date_place, self.time_place = places["date"], places["time"]
            places.setdefault("timestamp", DATE_AND_TIME)
        resize(&self.cells, len(header.names), sizeof(Cell))
        for column in range(self.width):
            (<Py_ssize_t*>self.sources.data)[column] = places.get(self.fields[column], ABSENT)
            note_present(self, column, self.fields[column] in places)
        self.header, self.cell_count = header, len(header.names)
        self.separator, self.has_tabs = marker_of(header.separator), header.separator == b"\t"
        self.unset_field, self.empty_field = marker_of(header.unset_field), marker_of(header.empty_field)
        return 0

    cdef int read_directive(self, Py_ssize_t start, Py_ssize_t end) except -1 with gil:
        header = after_directive(self.header, (<const char*>self.text)[start:end], self.is_zeek, self.trim)
        if header != self.header:
            self.follow(header)
            self.header_changes += 1
        return IGNORED

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef Py_ssize_t column, source
        cdef Key key
        if self.text[start] == c'#':
            return self.read_directive(start, end)
        if not (self.split_zeek(start, end) if self.is_zeek else self.split_w3c(start, end)):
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

    cdef inline bint split_zeek(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        return self.split_at_tabs(start, end, False) if self.has_tabs else self.split_at_separator(start, end)

    cdef inline bint split_w3c(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        cdef bint has_tab = next_mark(self.marks[TABS], start) < end
        return self.split_at_gaps(start, end, has_tab, True) or self.split_unquoted(start, end, has_tab)

    cdef inline bint split_at_gaps(
        self, Py_ssize_t start, Py_ssize_t end, bint has_tab, bint quoting
    ) noexcept nogil:
        if has_tab:
            return self.split_at_tabs(start, end, quoting)
        return self.split_at_spaces(start, end, quoting)

    cdef bint split_unquoted(self, Py_ssize_t start, Py_ssize_t end, bint has_tab) noexcept nogil:
        """IIS quotes nothing, so a quote that a client sends must not hide its line."""
        if self.cell_count == 0 or not self.split_at_gaps(start, end, has_tab, False):
            return False
        # A quote that opens the last cell is rather that of a line cut short.
        return self.text[(<Cell*>self.cells.data)[self.cell_count - 1].start] != c'"'

    cdef inline bint split_at_tabs(self, Py_ssize_t at, Py_ssize_t end, bint quoting) noexcept nogil:
        cdef Py_ssize_t place
        for place in range(self.cell_count):
            if at > end:
                return False
            at = self.read_cell(self.marks[TABS], at, end, quoting, <Cell*>self.cells.data + place) + 1
        return at == end + 1 or at == end  # a tab may close the row

    cdef inline bint split_at_spaces(self, Py_ssize_t at, Py_ssize_t end, bint quoting) noexcept nogil:
        cdef Py_ssize_t place = 0
        while at < end:
            if self.text[at] != c' ':
                if place == self.cell_count:
                    return False
                at = self.read_cell(self.marks[SPACES], at, end, quoting, <Cell*>self.cells.data + place)
                place += 1
            at += 1
        return place == self.cell_count and at <= end + 1

    cdef bint split_at_separator(self, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
        """A separator of the log's own choice has no marks, and may be several bytes long."""
        cdef Py_ssize_t place, stop, length = self.separator.length
        for place in range(self.cell_count):
            if at > end:
                return False
            stop = at
            while stop + length <= end and not is_marker(self.text + stop, length, self.separator):
                stop += 1
            if stop + length > end:
                stop = end
            (<Cell*>self.cells.data)[place] = Cell(at, stop, False, False)
            at = stop + length
        return at >= end

    cdef inline Py_ssize_t read_cell(
        self, const uint64_t* separators, Py_ssize_t start, Py_ssize_t end, bint quoting, Cell* cell
    ) noexcept nogil:
        """Return where the cell ends, which is past the line's end if its quote stays open."""
        cdef const uint8_t* text = self.text
        cdef Py_ssize_t closing
        cdef bint doubled = False
        if quoting and text[start] == c'"':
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
        if self.is_zeek:
            if is_marker(value, length, self.unset_field):
                key[0] = missing_key()
            elif is_marker(value, length, self.empty_field):
                key[0] = string_key(value, 0)
            else:
                key[0] = field_key(value, length)
            return 0
        if cell.has_doubled_quotes:
            value = single = self.arena.take(length)
            length = 0
            while cell.start < cell.end:
                single[length] = self.text[cell.start]
                cell.start += 2 if single[length] == c'"' else 1
                length += 1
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


cdef Marker marker_of(bytes text):
    return Marker(text, len(text))


cdef inline bint is_marker(const uint8_t* value, Py_ssize_t length, Marker marker) noexcept nogil:
    cdef Py_ssize_t index
    if length != marker.length:
        return False
    for index in range(length):  # markers are too short to repay a call to memcmp
        if value[index] != marker.data[index]:
            return False
    return True


def after_directive(header, bytes line, bint is_zeek, bint trim):
    """The Header in force below this line, which starts with `#`."""
    if not is_zeek:
        return with_names(header, line[8:].split(), trim) if line.lower().startswith(b"#fields:") else header
    if line.startswith(b"#separator "):  # the one directive that always has a space
        separator = zeek_unescaped(line.removeprefix(b"#separator ").strip(b" ") or b" ")
        return header._replace(separator=separator)
    for directive in (b"#fields", b"#unset_field", b"#empty_field"):
        lead = directive + header.separator
        if line[:len(lead)].lower() != lead.lower():
            continue
        value = line[len(lead):]
        if directive == b"#fields":
            return with_names(header, value.split(header.separator), trim)
        marker = zeek_unescaped(value.strip() if trim else value)
        return header._replace(**{directive[1:].decode(): marker})
    return header


cdef object with_names(header, list words, bint trim):
    names = [(word.strip() if trim else word).decode("utf-8", "surrogateescape") for word in words]
    return header._replace(names=tuple(names))


cdef bytes zeek_unescaped(bytes text):
    return re.sub(rb"\\x([0-9a-fA-F]{2})", lambda escape: bytes.fromhex(escape[1].decode()), text)
