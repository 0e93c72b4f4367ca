"""The CSV scanner: from the structure of a block to its rows and the keys of the wanted fields."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr

from .fields cimport Field, Row, read_fields, undouble_quotes, unquote
from .headings cimport ABSENT, NO_HEADER, SAME_HEADER, Fields, Headings, Match, prefix_of
from .quotes cimport LOOSE, SOUND, TORN, UNCLOSED, UNFINISHED, Record, inspect_record
from .structure cimport BACKSLASH, CR, LF, NO_BYTE, SPACE, Dialect, Structure, end_record_at, find_structure
from ...values.keys cimport Key, field_key, is_missing, missing_key
from ...base.memory cimport Buffer, release, reserve, resize
from ..scanner cimport Scanner, after_filler, output


cdef enum:
    STRETCH = 16 << 10  # bytes parsed at a go: with their structure, they stay in the first-level cache
    SHORT_STRETCH = 256  # after one was cut short, since the next may be too
    FEW_COLUMNS = 16
    FEWEST_RECORDS = 32  # that a stretch should hold, if each of many columns is a pass over them
    MOST_RECORDS_ABOVE = 64  # that are searched for a header's titles, blank ones included
    MOST_PASSES = 100  # each stray quote that is skipped costs a pass over all that it swallowed
    SMALLEST_PASS = 1 << 20

# Of blank lines, filler and comments.
cdef tuple ODD_STARTS = (b" ", b"\r", b"\n", b"\0", b"\xef\xbb", b"# ", b"##")

cdef struct Wanted:
    uint32_t column  # in the first header
    uint32_t position  # in the latest
    bint is_plain  # so far, nearly all its fields were short and needed no work at their ends

# How far the records of a stretch have been gone through.
cdef struct Cursor:
    Py_ssize_t record
    Py_ssize_t first  # the index of the separator before it
    Py_ssize_t rows  # among those before it


cdef inline Py_ssize_t count_lines(
    const uint8_t* data, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Line ends in a range that does not end inside one."""
    cdef Py_ssize_t at
    cdef uint32_t lines = 0
    for at in range(start, stop - 1):
        lines += (data[at] == LF) | ((data[at] == CR) & (data[at + 1] != LF))
    return lines + (stop > start and (data[stop - 1] == LF or data[stop - 1] == CR))


cdef inline Py_ssize_t first_line_length(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """With its line end, or 0 if it has none."""
    cdef Py_ssize_t at
    for at in range(size):
        if data[at] == LF or (data[at] == CR and not (at + 1 < size and data[at + 1] == LF)):
            return at + 1
    return 0


cdef inline bint may_be_name(const uint8_t* field, const uint8_t* may_start, int quote) noexcept nogil:
    return may_start[prefix_of(field)] and (field[0] != quote or may_start[prefix_of(field + 1)])


cdef void take_plain_rows(
    const uint8_t* data, const Structure* found, Py_ssize_t records, Py_ssize_t fields,
    const uint8_t* may_start, int quote, Row* rows, uint32_t* starts, Cursor* cursor
) noexcept nogil:
    """Go on until a record has another number of fields, or its first two start like those of no row."""
    cdef const uint32_t* separators = <uint32_t*>found.separators.data
    cdef const uint32_t* ends = <uint32_t*>found.ends.data + cursor.record
    cdef Py_ssize_t taken = 0, first = cursor.first
    cdef Py_ssize_t most = min(records - cursor.record, (found.separator_count - 1 - first) // fields)
    cdef uint32_t start
    rows, starts = rows + cursor.rows, starts + cursor.rows
    while taken < most and separators[first + fields] == ends[taken]:
        start = separators[first] + 1
        if may_be_name(data + start, may_start, quote) and (
            may_be_name(data + separators[first + 1] + 1, may_start, quote)
            or separators[first + 1] + 1 >= ends[taken]
            or after_filler(data, start, ends[taken]) > start
        ):
            break
        rows[taken], starts[taken] = Row(first, fields), start
        taken, first = taken + 1, first + fields
    cursor[0] = Cursor(cursor.record + taken, first, cursor.rows + taken)


@cython.final
cdef class CsvScanner(Scanner):
    """Reads RFC 4180 with any line ends, where a quote in mid-field is text.

    Blank rows, rows of bare delimiters and `headings` are no rows. A row with fewer than `field_count` fields
    is padded, and one with more is rejected unless the extra ones are empty. A record whose quote spans lines
    and closes badly, or not within `longest` bytes, loses its first line.

    It may be told to doubt the "escape", the "quote" and the "width", which may be up to `most_fields`. Where
    a record proves one wrong, it goes on as proven, and adds (option, value, line, start) to `proofs`.
    """

    cdef Dialect dialect
    cdef Structure structure
    cdef Headings headings
    cdef Buffer wanted  # of Wanted
    cdef uint8_t is_special[256]
    cdef Py_ssize_t stretch
    cdef public Py_ssize_t longest
    cdef Py_ssize_t column_count, field_count, most_fields  # field_count is that of the latest header
    cdef Py_ssize_t proven_width
    cdef bint doubts_escape, doubts_quote
    cdef bint is_cut_short  # the last stretch was, by a record that changes how to read on
    cdef Py_ssize_t wasted  # bytes of this scan that stray quotes swallowed
    cdef Buffer found_rows  # of Row
    cdef Buffer row_starts  # of uint32, for each row of the last scan
    cdef uint8_t* rewritten  # the free part of the arena
    cdef Py_ssize_t rewritten_room
    cdef const uint8_t* scanned  # the start of the last scan, and the lines before it
    cdef int64_t lines_before
    cdef Py_ssize_t counted_to  # how far self.lines has been brought, from scanned
    cdef object buffer
    cdef readonly tuple header  # the position of each column, unless they are as at the top
    cdef readonly list proofs
    cdef readonly int64_t padded, first_padded_line, remarks, reorderings

    def __init__(
        self, wanted, Py_ssize_t field_count, bint strict, *, uint8_t delimiter, quote, escape, bint trim,
        Headings headings not None, tuple header=None, doubts=(), Py_ssize_t most_fields=0
    ):
        Scanner.__init__(self, len(wanted), strict)
        if field_count < 1 or not all([0 <= position < field_count for position in wanted]):
            raise ValueError(f"fields {wanted} are not among {field_count}")
        if headings.may_reorder and headings.name_count != field_count:
            raise ValueError(f"{field_count} columns that may change places need as many names")
        special = [byte for byte in (delimiter, quote, escape, <int>LF, <int>CR) if byte is not None]
        if len(set(special)) < len(special) or <int>SPACE in (quote, escape):
            raise ValueError("the delimiter, the quote and the escape must differ, and be no line ends")
        self.dialect = headings.dialect = Dialect(
            delimiter,
            NO_BYTE if quote is None else <uint8_t>quote,
            NO_BYTE if escape is None else <uint8_t>escape,
            trim,
        )
        resize(&self.wanted, self.width, sizeof(Wanted))
        for index, position in enumerate(wanted):
            (<Wanted*>self.wanted.data)[<Py_ssize_t>index] = Wanted(position, position, True)
        quotes = [] if quote is None else [bytes([quote])]
        for byte in b"".join([b" \r", *quotes]):
            self.is_special[<uint8_t>byte] = True
        for start in (bytes([delimiter]), *quotes, *ODD_STARTS):
            headings.expect(start)
        # Names may have lost more than spaces, so also look for the header as it is written.
        for start in headings.line.data[:headings.line.length].split(bytes([delimiter]), 2)[:2]:
            headings.expect(start[1:] if start[:1] in quotes else start)
        self.column_count = self.field_count = field_count
        self.headings, self.stretch, self.longest, self.proofs = headings, STRETCH, 1 << 30, []
        self.doubts_escape = "escape" in doubts and <int>BACKSLASH not in special
        self.doubts_quote = "quote" in doubts
        self.most_fields = most_fields if "width" in doubts else 0
        if header is not None:
            self.arrange(header)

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

    def line_of_row(self, Py_ssize_t row):
        """The line on which a row of the last scan begins."""
        if not 0 <= row < self.rows:
            raise IndexError(f"the last scan has no row {row}")
        return self.lines_before + count_lines(self.scanned, 0, (<uint32_t*>self.row_starts.data)[row]) + 1

    cdef int64_t line_at(self, const uint8_t* record) noexcept nogil:
        """The line on which a record begins. Each call counts on from the one before."""
        self.lines += count_lines(self.scanned, self.counted_to, record - self.scanned)
        self.counted_to = record - self.scanned
        return self.lines + 1

    cdef int arrange(self, tuple header) except -1:
        cdef Wanted* wanted = <Wanted*>self.wanted.data
        cdef Py_ssize_t index
        for index in range(self.width):
            wanted[index].position = header[wanted[index].column] if header else wanted[index].column
        self.field_count = 1 + max([at for at in header if at != ABSENT]) if header else self.column_count
        self.header = header
        return 0

    cdef int prove(self, const char* option, Py_ssize_t value, const uint8_t* record) except -1 with gil:
        self.proofs.append((option.decode(), value, self.line_at(record), record - self.scanned))
        return 0

    cdef Py_ssize_t parse(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        cdef Py_ssize_t length, taken, done = 0, stretch = self.stretch
        self.scanned, self.lines_before, self.counted_to = data, self.lines, 0
        self.rewritten_room, self.wasted, self.ascii = 0, 0, True
        while (done := after_filler(data, done, size)) < size:
            length = min(size - done, stretch)
            taken = self.parse_records(data + done, length, final and done + length == size)
            self.strict |= self.wasted // MOST_PASSES > max(size, SMALLEST_PASS)
            if self.is_cut_short:
                stretch = SHORT_STRETCH
            elif done + length == size:
                return done + taken
            elif not taken or stretch < self.stretch:
                stretch *= 2
            elif self.structure.end_count < FEWEST_RECORDS and self.width > FEW_COLUMNS:
                stretch = self.stretch = 2 * stretch
            else:
                self.stretch = stretch
            done += taken
        return done

    cdef Py_ssize_t parse_records(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        cdef Structure* found = &self.structure
        if not final and data[size - 1] == CR:  # its LF may be yet to come
            size -= 1
        while not final and size and data[size - 1] == self.dialect.quote:  # it would pass for a loose end
            size -= 1
        find_structure(&self.dialect, data, size, found)
        self.ascii &= not found.non_ascii
        cdef Py_ssize_t records = found.end_count
        cdef bint is_unended = final and self.start_of(records) < size and not found.unclosed
        if is_unended:
            end_record_at(found, size)

        self.is_cut_short = False
        records = self.sound_records(data, size, final)
        if self.is_cut_short and not records:
            return self.settle_quotes(data, size, final)
        if not (final or self.is_cut_short):
            records = self.first_title(data, records)

        cdef int64_t lines = self.lines
        cdef Cursor cursor = Cursor(0, 0, 0)
        cdef Match match = <Match>self.find_rows(data, records, &cursor)
        cdef Py_ssize_t done = min(self.start_of(cursor.record), size)
        self.add_rows(data, cursor.rows)
        if found.hidden_lines:
            self.line_at(data + done)
            self.lines += is_unended and done == size and data[size - 1] != LF and data[size - 1] != CR
        else:
            self.lines, self.counted_to = lines + cursor.record, data + done - self.scanned
        if match != NO_HEADER:
            self.follow_header(match)
        return done

    cdef int follow_header(self, Match match) except -1 with gil:
        """Stands apart because a function with Python variables takes the GIL at every return."""
        if match == SAME_HEADER:
            return self.arrange(None)
        cdef const uint32_t* order = <uint32_t*>self.headings.order.data
        self.reorderings += 1
        return self.arrange(tuple([order[index] for index in range(self.column_count)]))

    cdef inline Py_ssize_t start_of(self, Py_ssize_t record) noexcept nogil:
        return (<uint32_t*>self.structure.ends.data)[record - 1] + 1 if record else 0

    cdef Record inspect(self, const uint8_t* data, Py_ssize_t size, bint final) noexcept nogil:
        """A quote that is still open at the limit counts as one that never closes."""
        cdef Record record
        if size > self.longest:
            record = inspect_record(&self.dialect, data, self.longest, True, self.field_count)
            if record.quoting == UNCLOSED and first_line_length(data, self.longest):
                return record
        return inspect_record(&self.dialect, data, size, final, self.field_count)

    cdef Py_ssize_t sound_records(self, const uint8_t* data, Py_ssize_t size, bint final) noexcept nogil:
        """The records before the first whose quotes are at fault, which cuts the stretch short."""
        cdef const Structure* found = &self.structure
        cdef Py_ssize_t index, start, first = found.end_count
        cdef Record record
        if size > self.longest or (self.doubts_quote and (found.loose_ends or found.hidden_lines)):
            first = 0
        elif found.loose_ends and (found.hidden_lines or memchr(data, BACKSLASH, size)):
            first = 0
        elif not (final and found.unclosed):
            return found.end_count
        for index in range(first, found.end_count + 1):
            start = min(self.start_of(index), size)
            if after_filler(data, start, size) > start:
                self.is_cut_short = True
                return index
            record = self.inspect(data + start, size - start, final)
            if record.quoting == UNFINISHED:
                break
            if self.is_at_fault(record, data + start):
                self.is_cut_short = True
                return index
        return found.end_count

    cdef bint proves_escapes(self, Record record, const uint8_t* data) noexcept nogil:
        """Whether a backslash before a quote explains why a record is not sound."""
        if not (self.doubts_escape and record.has_backslash_quote) or record.quoting == SOUND:
            return False
        cdef Dialect escaping = self.dialect
        escaping.escape = BACKSLASH
        cdef Record escaped = inspect_record(&escaping, data, record.length, True, self.field_count)
        cdef bint goes_on = escaped.quoting == UNCLOSED and record.quoting != UNCLOSED
        return escaped.has_backslash_quote and (escaped.quoting == SOUND or goes_on)

    cdef bint is_at_fault(self, Record record, const uint8_t* data) noexcept nogil:
        if record.quoting == SOUND:
            return self.doubts_quote and record.joins_rows
        if record.quoting != LOOSE or self.doubts_quote or self.proves_escapes(record, data):
            return True
        return record.has_backslash_quote and self.dialect.escape != NO_BYTE

    cdef Py_ssize_t settle_quotes(self, const uint8_t* data, Py_ssize_t size, bint final) except -1 nogil:
        """Change to a dialect in which the first record is sound, or else skip its first line."""
        cdef Record record = self.inspect(data, size, final)
        if self.proves_escapes(record, data):
            self.dialect.escape, self.doubts_escape, self.doubts_quote = BACKSLASH, False, False
            return self.prove("escape", 0, data)
        if self.doubts_quote:
            self.dialect.quote, self.doubts_escape, self.doubts_quote = NO_BYTE, False, False
            return self.prove("quote", 0, data)
        if record.quoting == TORN:
            self.reject(self.line_at(data), "a quote opens here and closes in mid-field on a later line")
        elif record.quoting == LOOSE:
            self.reject(self.line_at(data), "a quote closes in mid-field, if backslashes escape quotes")
        elif record.length == self.longest:
            with gil:
                cause = f"the record is longer than the limit of {self.longest >> 20} MiB, in an open quote"
                self.reject(self.line_at(data), cause.encode())
        else:
            self.reject(self.line_at(data), "a quote opens here and never closes")
        self.wasted += record.length
        cdef Py_ssize_t length = first_line_length(data, size)
        self.line_at(data + (length or size))
        self.lines += not length
        return length or size

    cdef Py_ssize_t first_title(self, const uint8_t* data, Py_ssize_t header) except -1 nogil:
        """Where the titles would begin if this record were a header. That is itself if it has none."""
        cdef const uint32_t* separators = <uint32_t*>self.structure.separators.data
        cdef Py_ssize_t first, stop = 0, high = self.structure.separator_count - 1
        cdef Py_ssize_t record, title = header, titles = 0
        cdef Fields fields
        while header and stop < high:  # bisects for the separator that ends the record above
            first = (stop + high + 1) // 2
            if separators[first] < self.start_of(header):
                stop = first
            else:
                high = first - 1
        for record in range(header - 1, max(header - MOST_RECORDS_ABOVE, 0) - 1, -1):
            if titles == self.headings.title_lines:
                break
            first = stop - 1
            while <uint32_t>(separators[first] + 1) != self.start_of(record):
                first -= 1
            fields, stop = Fields(data, separators + first, stop - first), first
            if self.headings.is_blank(fields):
                continue
            if not self.headings.may_be_title(fields):
                break
            title, titles = record, titles + 1
        return title

    cdef int find_rows(self, const uint8_t* data, Py_ssize_t records, Cursor* at) except -1 nogil:
        """Stops before filler, or after a header that moves columns, whose match it returns."""
        cdef const uint32_t* separators = <uint32_t*>self.structure.separators.data
        cdef const uint32_t* ends = <uint32_t*>self.structure.ends.data
        reserve(&self.found_rows, records + 1, sizeof(Row))
        reserve(&self.row_starts, self.rows + records + 1, 4)
        cdef Row* rows = <Row*>self.found_rows.data
        cdef uint32_t* starts = <uint32_t*>self.row_starts.data + self.rows
        cdef Py_ssize_t start
        cdef Fields fields
        cdef Match match
        while True:
            take_plain_rows(
                data, &self.structure, records, self.field_count, self.headings.may_start, self.dialect.quote,
                rows, starts, at,
            )
            if at.record == records:
                return NO_HEADER
            start, fields, match = self.start_of(at.record), Fields(data, separators + at.first, 1), NO_HEADER
            while fields.separators[fields.count] != ends[at.record]:
                fields.count += 1
            if not self.headings.may_start[prefix_of(data + start)]:
                pass
            elif after_filler(data, start, ends[at.record]) > start:
                self.is_cut_short = True
                return NO_HEADER
            else:
                match = self.headings.match(fields)
            if match != NO_HEADER:
                self.drop_titles(data, at)
            elif data[start] == c"#" and self.headings.is_comment(fields, fields.count == self.field_count):
                self.remarks += 1
            elif not self.headings.is_blank(fields) and (
                fields.count == self.field_count or self.accept_irregular(fields)
            ):
                rows[at.rows], starts[at.rows] = Row(at.first, fields.count), start
                at.rows += 1
            at.record, at.first = at.record + 1, at.first + fields.count
            if match != NO_HEADER and (match != SAME_HEADER or self.header is not None):
                self.is_cut_short = True
                return match

    cdef int drop_titles(self, const uint8_t* data, Cursor* at) except -1 nogil:
        cdef const uint32_t* starts = <uint32_t*>self.row_starts.data + self.rows
        cdef Py_ssize_t start = self.start_of(self.first_title(data, at.record))
        while at.rows and starts[at.rows - 1] >= start:
            at.rows -= 1
            self.padded -= (<Row*>self.found_rows.data)[at.rows].fields < self.field_count
            self.remarks += 1
        return 0

    cdef int add_rows(self, const uint8_t* data, Py_ssize_t count) except -1 nogil:
        cdef uint32_t* starts = <uint32_t*>self.row_starts.data + self.rows
        cdef uint32_t offset = data - self.scanned
        cdef Py_ssize_t index
        for index in range(count):
            starts[index] += offset
        self.reserve_rows(self.rows + count)
        for index in range(self.width if count else 0):
            self.read_column(data, <Wanted*>self.wanted.data + index, count, output(self, index) + self.rows)
        self.rows += count
        return 0

    cdef bint accept_irregular(self, Fields fields) except -1 nogil:
        cdef const uint8_t* record = fields.data + <uint32_t>(fields.separators[0] + 1)
        cdef Py_ssize_t field, length, width = self.field_count
        cdef Key extra
        if fields.count < self.field_count:
            if not self.padded:
                self.first_padded_line = self.line_at(record)
            self.padded += 1
        for field in range(self.field_count, fields.count):
            length = fields.separators[field + 1] - fields.separators[field] - 1
            if length:
                self.read_untidy_field(fields.data + fields.separators[field] + 1, length, &extra)
                width = width if is_missing(extra) else field + 1
        if width > max(self.field_count, self.most_fields):
            self.reject_long_row(record, fields.count)
            return False
        if width > max(self.field_count, self.proven_width):
            self.proven_width = width
            self.prove("width", width, record)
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
