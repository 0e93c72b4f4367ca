"""Apache and nginx access logs, common and combined. Escapes stay as the server wrote them."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcmp

from ..base.bits cimport likely, load64, lowest_bit
from ..base.digits cimport after_digits, is_digit
from .lines cimport (
    NO_RECORD,
    ROW,
    LineFormatScanner,
    closing_quote,
    dashed_key,
    next_mark,
    note_present,
    put,
)
from ..base.memory cimport Buffer, release, resize

FIELDS = (
    "ip", "ident", "user", "time", "method", "path", "query", "protocol", "status", "bytes",
    "referer", "agent", "forwarded_for",
)


cdef enum:  # as in FIELDS
    IP
    IDENT
    USER
    TIME
    METHOD
    PATH
    QUERY
    PROTOCOL
    STATUS
    BYTES
    REFERER
    AGENT
    FORWARDED_FOR
    FIELD_COUNT

cdef enum:
    QUOTES
    SPACES
    QUESTION_MARKS

cdef enum:
    INVALID = 0  # each reader returns a position after the line's start
    SHORTEST_TIME = 8
    LONGEST_TIME = 35  # a stamp that was cut and then runs into the next line's is longer


cdef struct Span:
    Py_ssize_t start
    Py_ssize_t end  # 0 for a field that the line has no place for


@cython.final
cdef class AccessScanner(LineFormatScanner):
    cdef Buffer sources  # for each column, its place in FIELDS
    cdef bint wants_address, wants_request

    def __init__(self, fields, bint strict):
        LineFormatScanner.__init__(self, len(fields), strict)
        self.sought = b'\n" ?'
        self.complaint = b"this line is not one whole access-log record"
        resize(&self.sources, self.width, 1)
        for column, name in enumerate(fields):
            if name not in FIELDS:
                raise ValueError(f"an access log has no field {name!r}; it has: {', '.join(FIELDS)}")
            (<uint8_t*>self.sources.data)[<Py_ssize_t>column] = FIELDS.index(name)
        self.wants_address = "ip" in fields or "forwarded_for" in fields
        self.wants_request = not set(fields).isdisjoint(FIELDS[METHOD:STATUS])

    def __dealloc__(self):
        release(&self.sources)

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef const uint8_t* text = self.text
        cdef Span spans[FIELD_COUNT]
        cdef Py_ssize_t column, source, time = read_client(self, start, end, spans)
        if time == INVALID:
            return NO_RECORD
        # From the line's start, this search need not wait for the one before it.
        cdef Py_ssize_t opening = next_mark(self.marks[QUOTES], start)
        while opening < time:
            opening = next_mark(self.marks[QUOTES], opening + 1)
        spans[TIME] = Span(time, opening - 2)
        if not SHORTEST_TIME <= opening - 2 - time <= LONGEST_TIME:
            return NO_RECORD
        if not starts(text + opening - 2, b'] "', 3):
            return NO_RECORD
        cdef Py_ssize_t closing = closing_quote(text, self.marks[QUOTES], opening)
        if closing >= end or not read_response(self, closing + 1, end, spans):
            return NO_RECORD
        if self.wants_request:
            split_request(self, opening + 1, closing, spans)
        if self.wants_address:
            split_proxies(text, spans)
        for column in range(self.width):
            source = (<uint8_t*>self.sources.data)[column]
            put(self, column, dashed_key(text + spans[source].start, spans[source].end - spans[source].start))
            note_present(self, column, spans[source].end > 0)
        return ROW


cdef inline bint starts(const uint8_t* text, const char* prefix, int length) noexcept nogil:
    return memcmp(text, prefix, length) == 0


cdef inline Py_ssize_t read_client(
    AccessScanner scanner, Py_ssize_t start, Py_ssize_t end, Span* spans
) noexcept nogil:
    """Read up to the time, and return where that begins."""
    cdef const uint8_t* text = scanner.text
    cdef const uint64_t* spaces = scanner.marks[SPACES]
    cdef Py_ssize_t second, stop = next_mark(spaces, start)
    if text[start] <= c' ':
        return INVALID
    if likely(starts(text + stop, b" - - [", 6) and is_digit(text[stop + 6]) and text[stop - 1] != c','):
        spans[IP] = Span(start, stop)
        spans[IDENT] = spans[USER] = Span(stop, stop)
        return stop + 6
    while stop < end and not (text[stop + 1] == c'[' and is_digit(text[stop + 2])):
        stop = next_mark(spaces, stop + 1)
    if stop >= end:
        return INVALID
    # An address in second place, where the ident would be, follows a virtual host.
    second = after_hosts(text, spaces, start, stop) + 1
    if not (
        second < stop and is_address(text + second, next_mark(spaces, second) - second)
        and read_identity(text, spaces, second, stop, spans)
        or read_identity(text, spaces, start, stop, spans)
    ):
        return INVALID
    # No user ends in " -": that is the start of a record after some other text.
    if spans[USER].end - spans[USER].start > 1 and starts(text + stop - 2, b" -", 2):
        return INVALID
    if spans[USER].end - spans[USER].start == 2 and starts(text + stop - 2, b'""', 2):
        spans[USER].start = stop
    return stop + 2


cdef inline bint is_address(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    return text[0] != c'-' and (memchr(text, c'.', length) != NULL or memchr(text, c':', length) != NULL)


cdef inline Py_ssize_t after_hosts(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t at, Py_ssize_t stop
) noexcept nogil:
    at = next_mark(spaces, at)
    while at < stop and text[at - 1] == c',':
        at = next_mark(spaces, at + 1)
    return at


cdef bint read_identity(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t start, Py_ssize_t stop, Span* spans
) noexcept nogil:
    """Read the hosts, the ident and the user, which may hold spaces."""
    spans[IP] = Span(start, after_hosts(text, spaces, start, stop))
    if spans[IP].end == stop:
        return False
    spans[IDENT] = Span(spans[IP].end + 1, next_mark(spaces, spans[IP].end + 1))
    spans[USER] = Span(spans[IDENT].end + 1, stop)
    return spans[IDENT].start < spans[IDENT].end and spans[USER].start <= stop


cdef inline uint64_t commas_among(uint64_t word) noexcept nogil:
    """The lowest set bit is in the first comma."""
    word ^= 0x2C2C2C2C2C2C2C2CULL
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef inline void split_proxies(const uint8_t* text, Span* spans) noexcept nogil:
    """Of a list of addresses the first is the client, and the whole is what was forwarded."""
    cdef Span hosts = spans[IP]
    cdef const uint8_t* first = text + hosts.start
    if hosts.end - hosts.start <= 16 and commas_among(load64(first)) | commas_among(load64(first + 8)) == 0:
        return
    cdef const uint8_t* comma = <const uint8_t*>memchr(first, c',', hosts.end - hosts.start)
    if comma != NULL:
        spans[IP].end = comma - text
        if spans[FORWARDED_FOR].end == 0:
            spans[FORWARDED_FOR] = hosts


cdef inline bint read_response(
    AccessScanner scanner, Py_ssize_t at, Py_ssize_t end, Span* spans
) noexcept nogil:
    """Read all that follows the request, and return whether it is whole."""
    cdef const uint8_t* text = scanner.text
    cdef const uint64_t* quotes = scanner.marks[QUOTES]
    cdef Py_ssize_t field, stop
    if likely(text[at] == c' ' and after_digits(text, at + 1) == at + 4):
        stop = at + 4
    elif starts(text + at, b" -", 2):
        stop = at + 2
    else:
        return False
    if text[stop] != c' ':
        return False
    spans[STATUS] = Span(at + 1, stop)
    at = after_digits(text, stop + 1) + (text[stop + 1] == c'-')
    spans[BYTES] = Span(stop + 1, at)
    if at == stop + 1 or at < end and text[at] != c' ':
        return False
    spans[REFERER] = spans[AGENT] = spans[FORWARDED_FOR] = Span(0, 0)
    for field in range(REFERER, FIELD_COUNT):
        if not starts(text + at, b' "', 2):
            if field == AGENT:
                return False
            break
        stop = closing_quote(text, quotes, at + 1)
        spans[field] = Span(at + 2, stop)
        at = stop + 1
        if at > end or at < end and text[at] != c' ':
            return False
    return at == end or is_whole_tail(text, quotes, at, end)


cdef inline bint follows_stamp(const uint8_t* quote) noexcept nogil:
    """Whether a zone such as ` +0000] ` comes just before."""
    return quote[-8] == c' ' and quote[-7] in b"+-" and starts(quote - 2, b"] ", 2)


cdef bint is_whole_tail(
    const uint8_t* text, const uint64_t* quotes, Py_ssize_t at, Py_ssize_t end
) noexcept nogil:
    """Whether the fields of a site's own making close their quotes, and hold no second record."""
    cdef Py_ssize_t start = at
    at = next_mark(quotes, at)
    while at < end:
        if at - 8 >= start and follows_stamp(text + at):
            return False
        at = closing_quote(text, quotes, at)
        if at >= end:
            return False
        at = next_mark(quotes, at + 1)
    return True


cdef inline bint is_method(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef uint64_t word = load64(text)
    cdef uint64_t capitals = (word + 0x3F3F3F3F3F3F3F3FULL) & ~(word + 0x2525252525252525ULL) & ~word
    cdef Py_ssize_t index
    if likely(lowest_bit(~capitals & 0x8080808080808080ULL | <uint64_t>1 << 63) >> 3 == length):
        return length > 0
    for index in range(length):
        if not (c'a' <= text[index] | 0x20 <= c'z' or text[index] in b"-_"):
            return False
    return True


cdef inline Py_ssize_t before_protocol(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Where the space before a closing HTTP/1.1 or RTSP/1.0 is, or else end."""
    cdef uint64_t word = load64(text + end - 8)
    cdef Py_ssize_t slash, at = end
    if likely(end - 9 >= start and text[end - 9] == c' ' and (
        (word == load64(b"HTTP/1.1")) | (word == load64(b"HTTP/2.0")) | (word == load64(b"HTTP/1.0"))
    )):
        return end - 9
    while is_digit(text[at - 1]) or text[at - 1] == c'.':
        at -= 1
    if at == end or text[at - 1] != c'/':
        return end
    at = slash = at - 1
    while c'A' <= text[at - 1] <= c'Z':
        at -= 1
    return at - 1 if start < at < slash and text[at - 1] == c' ' else end


cdef inline void split_request(
    AccessScanner scanner, Py_ssize_t start, Py_ssize_t end, Span* spans
) noexcept nogil:
    """What is no request, such as "-" or a TLS greeting, leaves all four of its fields missing."""
    cdef const uint8_t* text = scanner.text
    cdef Py_ssize_t query, stop, target = next_mark(scanner.marks[SPACES], start) + 1
    if target <= end and is_method(text + start, target - 1 - start):
        stop = before_protocol(text, target, end)
        if stop < end or text[target] == c'/':
            query = min(next_mark(scanner.marks[QUESTION_MARKS], target), stop)
            spans[METHOD] = Span(start, target - 1)
            spans[PATH] = Span(target, query)
            spans[QUERY] = Span(min(query + 1, stop), stop)
            spans[PROTOCOL] = Span(min(stop + 1, end), end)
            return
    spans[METHOD] = spans[PATH] = spans[QUERY] = spans[PROTOCOL] = Span(end, end)
