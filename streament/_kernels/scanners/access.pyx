"""Apache and nginx access logs, common and combined. Escapes stay as the server wrote them.

A client can put spaces, brackets and dashes in any field that it fills, but servers escape its quotes.
So a line is read outward from the quote that opens the request.
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from ..base.bits cimport likely, load64, lowest_bit
from ..base.digits cimport after_digits, is_digit
from .clients cimport Client, Identity, Span, client_among, split_identity
from .lines cimport (
    EACH_BYTE,
    HIGH_BITS,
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
    USUAL_TIME = 26  # 31/Jan/2024:10:00:00 +0000
    LONGEST_TIME = 35
    QUOTED_KEPT = 8

MOST_QUOTED = QUOTED_KEPT


@cython.final
cdef class AccessScanner(LineFormatScanner):
    """`places` are those of the referer, the agent and forwarded_for among the quoted fields after the size.

    With `virtual_hosts`, a line that starts with two addresses has the server's first.
    """

    cdef Buffer sources  # for each column, its place in FIELDS
    cdef bint wants_address, wants_request, virtual_hosts, has_other_places
    cdef Py_ssize_t referer_place, agent_place, forwarded_place

    def __init__(self, fields, bint strict, bint virtual_hosts=False, places=(0, 1, 2)):
        LineFormatScanner.__init__(self, len(fields), strict)
        self.sought = b'\n" ?'
        self.complaint = b"this line is not one whole access-log record"
        resize(&self.sources, self.width, 1)
        for column, name in enumerate(fields):
            if name not in FIELDS:
                raise ValueError(f"an access log has no field {name!r}; it has: {', '.join(FIELDS)}")
            (<uint8_t*>self.sources.data)[<Py_ssize_t>column] = FIELDS.index(name)
        if min(places) < 0 or max(places) >= QUOTED_KEPT or places[0] == places[1]:
            raise ValueError(f"the places of quoted fields must differ, from 0 to {QUOTED_KEPT - 1}")
        self.referer_place, self.agent_place, self.forwarded_place = places
        self.virtual_hosts, self.has_other_places = virtual_hosts, tuple(places) != (0, 1, 2)
        self.wants_address = "ip" in fields or "forwarded_for" in fields
        self.wants_request = not set(fields).isdisjoint(FIELDS[METHOD:STATUS])

    def __dealloc__(self):
        release(&self.sources)

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef const uint8_t* text = self.text
        cdef Span span
        cdef Span spans[REFERER + QUOTED_KEPT]
        cdef Py_ssize_t column, opening = request_quote(self, start, end)
        if opening == INVALID:
            return NO_RECORD
        cdef Py_ssize_t bracket = time_bracket(text, start, opening - 2)
        if bracket == INVALID:
            return NO_RECORD
        spans[TIME] = Span(bracket + 1, opening - 2)
        cdef Py_ssize_t closing = closing_quote(text, self.marks[QUOTES], opening)
        if closing >= end or not read_response(self, closing + 1, end, spans):
            return NO_RECORD
        if not read_client(self, start, bracket - 1, spans):
            return NO_RECORD
        if self.wants_request:
            split_request(self, opening + 1, closing, spans)
        for column in range(self.width):
            span = spans[(<uint8_t*>self.sources.data)[column]]
            put(self, column, dashed_key(text + span.start, span.end - span.start))
            note_present(self, column, span.end > 0)
        return ROW


cdef inline bint starts(const uint8_t* text, const char* prefix, int length) noexcept nogil:
    return memcmp(text, prefix, length) == 0


cdef inline Py_ssize_t request_quote(AccessScanner scanner, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """The first quote after `] `, unless it opens Apache's empty user name."""
    cdef const uint8_t* text = scanner.text
    cdef Py_ssize_t at = next_mark(scanner.marks[QUOTES], start)
    while at < end:
        if likely(at - 2 > start and starts(text + at - 2, b"] ", 2) and not starts(text + at, b'"" [', 4)):
            return at
        at = next_mark(scanner.marks[QUOTES], at + 1)
    return INVALID


cdef inline Py_ssize_t time_bracket(const uint8_t* text, Py_ssize_t start, Py_ssize_t closing) noexcept nogil:
    """The bracket that opens the time. It is sought backward, since a user's name may hold others."""
    cdef Py_ssize_t at = closing - USUAL_TIME - 1
    if not likely(at > start and text[at] == c'[' and text[closing - 6] == c' '):
        at = closing
        while at > start and text[at] != c'[':
            at -= 1
        if at == start or not SHORTEST_TIME <= closing - at - 1 <= LONGEST_TIME:
            return INVALID
    return at if text[at - 1] == c' ' and is_digit(text[at + 1]) else INVALID


cdef inline bint read_client(
    AccessScanner scanner, Py_ssize_t start, Py_ssize_t end, Span* spans
) noexcept nogil:
    """Read all that precedes the time, and return whether it is whole."""
    cdef const uint8_t* text = scanner.text
    cdef const uint64_t* spaces = scanner.marks[SPACES]
    cdef Py_ssize_t host = start, gap = next_mark(spaces, start)
    if scanner.virtual_hosts and start < gap < end and text[gap - 1] != c',' and is_digit(text[gap + 1]):
        host = gap + 1
        gap = next_mark(spaces, host)
    # Most lines have one plain address, a dash for the ident, and a dash or a plain name for the user.
    if scanner.wants_address and not is_plain_host(text + host, gap - host):
        return read_other_client(scanner, start, end, spans)
    if likely(gap + 4 == end and starts(text + gap, b" - -", 4)):
        spans[USER] = Span(end, end)
    elif gap + 3 < end and starts(text + gap, b" - ", 3) and text[gap + 3] not in b'"-':
        spans[USER] = Span(gap + 3, end)
    else:
        return read_other_client(scanner, start, end, spans)
    spans[IP] = Span(host, gap)
    spans[IDENT] = Span(end, end)
    return True


cdef bint read_other_client(
    AccessScanner scanner, Py_ssize_t start, Py_ssize_t end, Span* spans
) noexcept nogil:
    cdef Identity identity
    cdef Client client
    if not split_identity(scanner.text, scanner.marks[SPACES], start, end, &identity):
        return False
    spans[IDENT] = identity.ident
    spans[USER] = identity.user
    if scanner.wants_address:
        client = client_among(scanner.text, scanner.marks[SPACES], identity.hosts, scanner.virtual_hosts)
        spans[IP] = client.address
        if spans[FORWARDED_FOR].end == 0:
            spans[FORWARDED_FOR] = client.forwarded_for
    return True


cdef inline uint64_t bytes_equal(uint64_t word, uint8_t byte) noexcept nogil:
    """Zero if the word does not hold the byte."""
    word ^= EACH_BYTE * byte
    return (word - EACH_BYTE) & ~word & HIGH_BITS


cdef inline bint is_long_ipv6(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Like 2001:db8:85a3::8a2e:7334. A port after two colons would need brackets."""
    if text[4] != c':' or not bytes_equal(load64(text + 5), c':'):
        return False
    return memchr(text, c',', length) == NULL and memchr(text, c']', length) == NULL


cdef inline bint is_plain_host(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """A quick test that most addresses pass, and no list, port or brackets."""
    cdef uint64_t front = load64(text), back = load64(text + 8)
    if text[0] == c'[':
        return False
    if length > 16:
        return is_long_ipv6(text, length)
    cdef uint64_t commas = bytes_equal(front, c',') | bytes_equal(back, c',')
    return not (commas | bytes_equal(front, c':') | bytes_equal(back, c':'))


cdef inline Py_ssize_t read_status_and_size(
    const uint8_t* text, Py_ssize_t at, Py_ssize_t end, Span* spans
) noexcept nogil:
    cdef Py_ssize_t stop
    if likely(text[at] == c' ' and after_digits(text, at + 1) == at + 4):
        stop = at + 4
    elif starts(text + at, b" -", 2):
        stop = at + 2
    else:
        return INVALID
    if text[stop] != c' ':
        return INVALID
    spans[STATUS] = Span(at + 1, stop)
    at = stop + 2 if text[stop + 1] == c'-' else after_digits(text, stop + 1)
    spans[BYTES] = Span(stop + 1, at)
    if at == stop + 1 or (at < end and text[at] != c' '):
        return INVALID
    return at


cdef inline bint read_response(
    AccessScanner scanner, Py_ssize_t at, Py_ssize_t end, Span* spans
) noexcept nogil:
    """Read all that follows the request, and return whether it is whole."""
    cdef const uint8_t* text = scanner.text
    cdef const uint64_t* quotes = scanner.marks[QUOTES]
    cdef Span* quoted = spans + REFERER  # where the combined format needs them
    cdef Py_ssize_t stop, count = 0
    at = read_status_and_size(text, at, end, spans)
    if at == INVALID:
        return False
    spans[FORWARDED_FOR].start = spans[FORWARDED_FOR].end = 0
    cdef bint quotes_follow = at < end and text[at + 1] == c'"'
    if at < end and not quotes_follow:  # sites put a duration or a host before the referer
        stop = next_mark(quotes, at)
        if stop < end and text[stop - 1] == c' ' and not opens_record(text, quotes, stop, end):
            at = stop - 1
    while at < end and text[at + 1] == c'"' and count < QUOTED_KEPT:
        stop = closing_quote(text, quotes, at + 1)
        quoted[count] = Span(at + 2, stop)
        count += 1
        at = stop + 1
        if at < end and text[at] != c' ':
            return False
    if count < 2:
        if quotes_follow:  # cut before the agent
            return False
        spans[REFERER] = spans[AGENT] = Span(0, 0)
    elif scanner.has_other_places:
        reorder_quoted_fields(scanner, count, spans)
    return at == end or (at < end and is_whole_tail(text, quotes, at, end))


cdef void reorder_quoted_fields(AccessScanner scanner, Py_ssize_t count, Span* spans) noexcept nogil:
    cdef Span quoted[QUOTED_KEPT]
    memcpy(quoted, spans + REFERER, count * sizeof(Span))
    spans[FORWARDED_FOR] = Span(0, 0)
    # With fewer, the site has gone back to the combined format.
    if scanner.referer_place < count and scanner.agent_place < count:
        spans[REFERER] = quoted[scanner.referer_place]
        spans[AGENT] = quoted[scanner.agent_place]
        if scanner.forwarded_place < count:
            spans[FORWARDED_FOR] = quoted[scanner.forwarded_place]


cdef inline bint opens_record(
    const uint8_t* text, const uint64_t* quotes, Py_ssize_t quote, Py_ssize_t end
) noexcept nogil:
    """Whether a zone such as ` +0000] ` comes before the quoted field, and a status and a size after it."""
    cdef Span spans[FIELD_COUNT]
    if not (text[quote - 8] == c' ' and text[quote - 7] in b"+-" and starts(text + quote - 2, b"] ", 2)):
        return False
    cdef Py_ssize_t closing = closing_quote(text, quotes, quote)
    return closing < end and read_status_and_size(text, closing + 1, end, spans) != INVALID


cdef bint is_whole_tail(
    const uint8_t* text, const uint64_t* quotes, Py_ssize_t at, Py_ssize_t end
) noexcept nogil:
    """Whether the fields of a site's own making close their quotes, and hold no second record."""
    at = next_mark(quotes, at)
    while at < end:
        if opens_record(text, quotes, at, end):
            return False
        at = closing_quote(text, quotes, at)
        if at >= end:
            return False
        at = next_mark(quotes, at + 1)
    return True


cdef inline Py_ssize_t leading_capitals(uint64_t word) noexcept nogil:
    """How many there are, up to 7. Each sum sets a byte's high bit from a certain letter on."""
    cdef uint64_t from_a = word + EACH_BYTE * (0x80 - c'A'), past_z = word + EACH_BYTE * (0x7F - c'Z')
    cdef uint64_t others = (~from_a | past_z | word) & HIGH_BITS
    return lowest_bit(others | (<uint64_t>1 << 63)) >> 3


cdef inline bint is_method(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t index
    if likely(leading_capitals(load64(text)) == length):
        return length > 0
    for index in range(length):
        if not (c'a' <= text[index] <= c'z' or c'A' <= text[index] <= c'Z' or text[index] in b"-_"):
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
        spans[METHOD] = Span(start, target - 1)
        # nginx serves a request with more spaces around its parts, and logs them.
        while text[target] == c' ':
            target += 1
        while text[end - 1] == c' ' and end > target:
            end -= 1
        stop = before_protocol(text, target, end)
        if stop < end or text[target] == c'/':
            spans[PROTOCOL] = Span(min(stop + 1, end), end)
            while text[stop - 1] == c' ':
                stop -= 1
            query = min(next_mark(scanner.marks[QUESTION_MARKS], target), stop)
            spans[PATH] = Span(target, query)
            spans[QUERY] = Span(min(query + 1, stop), stop)
            return
    spans[METHOD] = spans[PATH] = spans[QUERY] = spans[PROTOCOL] = Span(end, end)
