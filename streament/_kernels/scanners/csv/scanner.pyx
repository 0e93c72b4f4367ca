"""The CSV scanner: from the structure of a block to its rows and the keys of the wanted fields."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcmp

from ...base.bits cimport likely
from .fields cimport Field, Row, read_fields, undouble_quotes, unquote
from .structure cimport CR, LF, NO_BYTE, SPACE, Dialect, Structure, end_record_at, find_structure
from ...values.keys cimport Key, field_key, is_missing, missing_key
from ...base.memory cimport Buffer, release, reserve, resize
from ..scanner cimport Scanner, output


cdef enum:
    MOST_RESTARTS = 100  # each unclosed quote that is skipped costs a pass over all that follows it
    STRETCH = 16 << 10  # bytes parsed at a go: with their structure, they stay in the first-level cache
    FEW_COLUMNS = 16
    FEWEST_RECORDS = 32  # that a stretch should hold, if each of many columns is a pass over them

cdef const char* BOM = b"\xef\xbb\xbf"

cdef struct Wanted:
    uint32_t position
    bint is_plain  # so far, nearly all its fields were short and needed no work at their ends


cdef inline Py_ssize_t count_lines(
    const uint8_t* data, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Line ends in a range that ends where a record does."""
    cdef Py_ssize_t at
    cdef uint32_t lines = 0
    for at in range(start, stop - 1):
        lines += (data[at] == LF) | ((data[at] == CR) & (data[at + 1] != LF))
    return lines + (stop > start)


@cython.final
cdef class CsvScanner(Scanner):
    """Reads RFC 4180 with any line ends, where a quote in mid-field is text.

    Blank rows, rows of bare delimiters and rows equal to `header` are no rows. A row with fewer than
    `field_count` fields is padded, and one with more is rejected unless the extra ones are empty.
    """

    cdef Dialect dialect
    cdef Structure structure
    cdef Buffer wanted  # of Wanted
    cdef uint8_t is_special[256]
    cdef Py_ssize_t stretch
    cdef Py_ssize_t field_count
    cdef bytes header
    cdef const uint8_t* header_bytes
    cdef Py_ssize_t header_length
    cdef uint8_t may_be_no_row[256]  # by a record's first byte
    cdef Buffer found_rows  # of Row
    cdef Buffer row_starts  # of uint32, for each row of the last scan
    cdef uint8_t* rewritten  # the free part of the arena
    cdef Py_ssize_t rewritten_room
    cdef const uint8_t* scanned  # the start of the last scan, and the lines before it
    cdef int64_t lines_before
    cdef Py_ssize_t counted_to  # how far self.lines has been brought, from scanned
    cdef Py_ssize_t last_row_stop
    cdef object buffer
    cdef readonly int64_t padded, first_padded_line

    def __init__(
        self, wanted, Py_ssize_t field_count, bint strict, *, uint8_t delimiter, quote, escape, bint trim,
        bytes header not None
    ):
        Scanner.__init__(self, len(wanted), strict)
        if field_count < 1 or not all([0 <= position < field_count for position in wanted]):
            raise ValueError(f"fields {wanted} are not among {field_count}")
        special = [byte for byte in (delimiter, quote, escape, <int>LF, <int>CR) if byte is not None]
        if len(set(special)) < len(special) or <int>SPACE in (quote, escape):
            raise ValueError("the delimiter, the quote and the escape must differ, and be no line ends")
        self.dialect = Dialect(
            delimiter,
            NO_BYTE if quote is None else <uint8_t>quote,
            NO_BYTE if escape is None else <uint8_t>escape,
            trim,
        )
        resize(&self.wanted, self.width, sizeof(Wanted))
        for index, position in enumerate(wanted):
            (<Wanted*>self.wanted.data)[<Py_ssize_t>index] = Wanted(position, True)
        for byte in (*b" \r", *([] if quote is None else [quote])):
            self.is_special[<uint8_t>byte] = True
        self.field_count, self.stretch = field_count, STRETCH
        self.header, self.header_bytes, self.header_length = header, header, len(header)
        for byte in (delimiter, *b" \r\n\xef", *header[:1]):
            self.may_be_no_row[<int>byte] = True

    def __dealloc__(self):
        release(&self.structure.separators)
        release(&self.structure.ends)
        release(&self.wanted)
        release(&self.found_rows)
        release(&self.row_starts)

    def scan(self, buffer, Py_ssize_t start, Py_ssize_t stop, bint final):
        self.rows = 0
        self.buffer = memoryview(buffer)
        return Scanner.scan(self, buffer, start, stop, final)

    @property
    def last_row_span(self):
        """Where the last row of the last scan starts and stops, from the start of that scan."""
        if not self.rows:
            return 0, 0
        return self.start_of(self.rows - 1), self.last_row_stop

    def line_of_row(self, Py_ssize_t row):
        """The line on which a row of the last scan begins."""
        if not 0 <= row < self.rows:
            raise IndexError(f"the last scan has no row {row}")
        return self.lines_before + count_lines(self.scanned, 0, self.start_of(row)) + 1

    cdef inline Py_ssize_t start_of(self, Py_ssize_t row) noexcept nogil:
        return (<uint32_t*>self.row_starts.data)[row]

    cdef int64_t line_at(self, const uint8_t* record) noexcept nogil:
        """The line on which a record begins. Each call counts on from the one before."""
        self.lines += count_lines(self.scanned, self.counted_to, record - self.scanned)
        self.counted_to = record - self.scanned
        return self.lines + 1

    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        cdef Py_ssize_t rest, taken, restarts = 0, done = 0
        self.scanned, self.lines_before, self.counted_to = data, self.lines, 0
        self.rewritten_room, self.ascii = 0, True
        while done < size:
            rest = size - done
            taken = self.parse_records(data + done, min(rest, self.stretch), final and rest <= self.stretch)
            done += taken
            if rest > self.stretch:
                if not taken or self.structure.end_count < FEWEST_RECORDS and self.width > FEW_COLUMNS:
                    self.stretch *= 2
            elif final and self.structure.unclosed:
                restarts += 1
                self.strict |= restarts > MOST_RESTARTS
                done += self.skip_unclosed_line(data + done, size - done)
            else:
                break
        return done

    cdef Py_ssize_t skip_unclosed_line(self, const uint8_t* data, Py_ssize_t size) except -1 nogil:
        self.reject(self.line_at(data), "a quote opens here and never closes")
        cdef const void* line_end = memchr(data, LF, size)
        if line_end == NULL:
            line_end = memchr(data, CR, size)
        if line_end != NULL:
            size = <const uint8_t*>line_end - data + 1
        self.line_at(data + size)
        return size

    cdef Py_ssize_t parse_records(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        cdef Structure* found = &self.structure
        if not final and data[size - 1] == CR:  # its LF may be yet to come
            size -= 1
        find_structure(&self.dialect, data, size, found)
        self.ascii &= not found.non_ascii
        cdef Py_ssize_t done = (<uint32_t*>found.ends.data)[found.end_count - 1] + 1 if found.end_count else 0
        if final and done < size and not found.unclosed:
            end_record_at(found, size)
            done = size

        cdef int64_t lines = self.lines
        cdef Py_ssize_t column, count = self.find_rows(data)
        cdef Wanted* wanted = <Wanted*>self.wanted.data
        self.reserve_rows(self.rows + count)
        for column in range(self.width if count else 0):
            self.read_column(data, wanted + column, count, output(self, column) + self.rows)
        self.rows += count
        if found.hidden_lines:
            self.line_at(data + done)
        else:
            self.lines, self.counted_to = lines + found.end_count, data + done - self.scanned
        return done

    cdef Py_ssize_t find_rows(self, const uint8_t* data) except -1 nogil:
        cdef const uint32_t* separators = <uint32_t*>self.structure.separators.data
        cdef const uint32_t* ends = <uint32_t*>self.structure.ends.data
        cdef Py_ssize_t record, records = self.structure.end_count, last = self.structure.separator_count - 1
        reserve(&self.found_rows, records + 1, sizeof(Row))
        reserve(&self.row_starts, self.rows + records + 1, 4)
        cdef Row* rows = <Row*>self.found_rows.data
        cdef uint32_t* starts = <uint32_t*>self.row_starts.data + self.rows
        cdef Py_ssize_t count = 0, first = 0, fields = self.field_count, offset = data - self.scanned
        cdef uint32_t start = 0, stop
        cdef bint is_row
        for record in range(records):
            stop = ends[record]
            # Nearly always, a record has as many fields as the one before.
            if not likely(first + fields <= last and separators[first + fields] == stop):
                fields = 1
                while separators[first + fields] != stop:
                    fields += 1
            is_row = not (self.may_be_no_row[data[start]] and self.is_no_row(data + start, stop - start))
            if is_row and fields != self.field_count:
                is_row = self.accept_irregular(data, separators + first, fields)
            rows[count], starts[count] = Row(first, fields), start + offset
            count += is_row
            first, start = first + fields, stop + 1
        if count:
            self.last_row_stop = separators[rows[count - 1].first + rows[count - 1].fields] + offset
        return count

    cdef inline bint is_no_row(self, const uint8_t* text, Py_ssize_t length) noexcept nogil:
        if length and text[length - 1] == CR:
            length -= 1
        if self.header_length and length == self.header_length + 3 and memcmp(text, BOM, 3) == 0:
            text, length = text + 3, length - 3
        if length == self.header_length and memcmp(text, self.header_bytes, length) == 0:
            return True
        while length and (text[0] == self.dialect.delimiter or text[0] == SPACE and self.dialect.trim):
            text, length = text + 1, length - 1
        return length == 0

    cdef bint accept_irregular(
        self, const uint8_t* data, const uint32_t* separators, Py_ssize_t fields
    ) except -1 nogil:
        cdef const uint8_t* record = data + <uint32_t>(separators[0] + 1)
        cdef Py_ssize_t field, length
        cdef Key extra
        if fields < self.field_count:
            if not self.padded:
                self.first_padded_line = self.line_at(record)
            self.padded += 1
        for field in range(self.field_count, fields):
            length = separators[field + 1] - separators[field] - 1
            if length:
                self.read_untidy_field(data + separators[field] + 1, length, &extra)
                if not is_missing(extra):
                    self.reject_long_row(record, fields)
                    return False
        return True

    cdef int reject_long_row(self, const uint8_t* record, Py_ssize_t fields) except -1 nogil:
        if not self.strict:
            return self.reject(self.line_at(record), "")
        with gil:
            cause = f"the row has {fields} fields, but {self.field_count} are expected".encode()
            return self.reject(self.line_at(record), cause)

    cdef int read_column(
        self, const uint8_t* data, Wanted* wanted, Py_ssize_t count, Key* keys
    ) except -1 nogil:
        cdef Field field = Field(
            data, <uint32_t*>self.structure.separators.data + wanted.position, wanted.position,
            <Row*>self.found_rows.data, count, keys,
        )
        cdef Py_ssize_t start, stops = 0, row = 0
        cdef const uint32_t* bounds
        cdef const uint8_t* is_special = &self.is_special[0] if wanted.is_plain else NULL
        while True:
            row = read_fields(&field, row, &self.dialect, self.structure.rewrites, is_special)
            if row == count:
                break
            if wanted.position < field.rows[row].fields:
                bounds = field.separators + field.rows[row].first
                start = <uint32_t>(bounds[0] + 1)
                self.read_untidy_field(data + start, bounds[1] - start, keys + row)
            else:
                keys[row] = missing_key()
            row, stops = row + 1, stops + 1
        if stops > count // 16:
            wanted.is_plain = False
        return 0

    cdef int read_untidy_field(self, const uint8_t* text, Py_ssize_t length, Key* key) except -1 nogil:
        cdef int quote = self.dialect.quote
        cdef Py_ssize_t written = -1
        while length and text[0] == SPACE and self.dialect.trim:
            text, length = text + 1, length - 1
        if self.dialect.escape == NO_BYTE or not memchr(text, self.dialect.escape, length):
            length -= length > 0 and text[length - 1] == CR
            while length and text[length - 1] == SPACE and self.dialect.trim:
                length -= 1
            if not length or text[0] != quote:
                key[0] = field_key(text, length)
                return 0
            written = 0 if length > 1 and text[length - 1] == quote else -1

        if length > self.rewritten_room:
            self.rewritten_room = max(length, 1 << 16)
            self.rewritten = self.arena.take(self.rewritten_room)
        if written == 0:
            written = undouble_quotes(text + 1, length - 2, quote, self.rewritten)
        if written < 0:
            written = unquote(&self.dialect, text, length, self.rewritten)
        key[0] = field_key(self.rewritten, written)
        self.rewritten += written
        self.rewritten_room -= written
        return 0
