"""JSON Lines: checks each line as `json.loads` would, and picks out the wanted values."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memset

from ..base.bits cimport likely, load32, load64
from ..base.digits cimport after_digits
from .escapes cimport compact, escape_length
from .keyed cimport Guess, KeyedScanner, Member, begin_line, comes_true, finish_row
from ..values.keys cimport Key, field_key
from .lines cimport EACH_BYTE, HIGH_BITS, NO_RECORD, next_mark, string_key
from ..base.vectors cimport CHUNK

from .scanner import BadRecord


cdef enum:
    DEEPEST = 500
    INVALID = 0  # each reader returns the position after what it read, which is never 0

MAX_DEPTH = DEEPEST


@cython.final
cdef class JsonScanner(KeyedScanner):
    """One object a line. A field is a key, or a dotted path into nested objects."""

    cdef Py_ssize_t last_escape  # where in this line, or -1

    def __init__(self, fields, bint strict):
        KeyedScanner.__init__(self, fields, strict)
        self.sought = b'\n"\\\r'
        self.complaint = b"this line is not one whole JSON object"

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        """One bitmap, of every byte that ends the plain part of a string."""
        cdef uint64_t* stops = self.marks[0]
        cdef uint64_t returns = 0
        cdef bint has_controls
        cdef size_t index
        for index in range(chunks):
            returns |= masks[3]
            stops[index] = masks[0] | masks[1] | masks[2] | masks[3]
            masks += 4
        # With a constant argument, each call is compiled to a loop of its own.
        if returns:
            has_controls = has_other_controls(self.text, chunks, True)
        else:
            has_controls = has_other_controls(self.text, chunks, False)
        if has_controls:
            for index in range(chunks * CHUNK // 8):
                (<uint8_t*>stops)[index] |= controls_among(load64(self.text + 8 * index))

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef const uint8_t* text = self.text
        start = after_space(text, start)
        if text[start] != c'{':
            return NO_RECORD
        begin_line(self, start)
        self.last_escape = -1
        start = read_object(self, start, self.root, 1)
        if start == INVALID or (start != end and after_space(text, start) < end):
            return NO_RECORD
        return finish_row(self, value_key)

    cdef bint is_leaf(self, const Member* member) noexcept nogil:
        return member.start >= self.root.start and self.text[member.start - self.origin] != c'{'


def field_names(data):
    """The dotted paths of the values that are not objects, in the order that the records first show them."""
    return JsonScanner([], False).names_in(data)


cdef inline uint8_t above_controls(uint8_t byte, bint with_returns) noexcept nogil:
    """The byte, or 255 if it is a control character that the masks have found already."""
    cdef uint8_t is_found = (byte == c'\n') | (with_returns & (byte == c'\r'))
    return byte | <uint8_t>(255 * is_found)


cdef inline bint has_other_controls(const uint8_t* text, size_t chunks, bint with_returns) noexcept nogil:
    # No branches and a lane for each byte of a chunk, so that compilers use several vectors at once.
    cdef uint8_t least[CHUNK]
    cdef size_t chunk
    cdef int lane
    memset(least, 255, CHUNK)
    for chunk in range(chunks):
        for lane in range(CHUNK):
            least[lane] = min(least[lane], above_controls(text[CHUNK * chunk + lane], with_returns))
    for lane in range(CHUNK):
        least[0] = min(least[0], least[lane])
    return least[0] < 0x20


cdef inline uint8_t controls_among(uint64_t word) noexcept nogil:
    """A bit for each of the eight bytes that is below a space."""
    cdef uint64_t from_space = word | ((word & ~HIGH_BITS) + EACH_BYTE * (0x80 - c' '))  # in the high bits
    cdef uint64_t controls = (~from_space & HIGH_BITS) >> 7
    return (controls * 0x0102040810204080ULL) >> 56  # the product gathers the eight bits in its top byte


cdef inline Py_ssize_t after_space(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    while text[at] in b" \t\r":
        at += 1
    return at


cdef inline Py_ssize_t read_string(JsonScanner scanner, const uint8_t* text, Py_ssize_t at) noexcept nogil:
    at = next_mark(scanner.marks[0], at + 1)
    return at + 1 if likely(text[at] == c'"') else read_escapes(scanner, text, at)


cdef Py_ssize_t read_escapes(JsonScanner scanner, const uint8_t* text, Py_ssize_t at) noexcept nogil:
    """Read the rest of a string, from its first byte that is not plain."""
    cdef int length
    while text[at] != c'"':
        length = escape_length(text + at) if text[at] == c'\\' else 0
        if length == 0:
            return INVALID
        scanner.last_escape = at
        at = next_mark(scanner.marks[0], at + length)
    return at + 1


cdef inline Py_ssize_t read_number(const uint8_t* text, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t at = after_digits(text, start)
    cdef bint has_leading_zero = (text[start] == c'0') & (at > start + 1)
    if (at == start) | has_leading_zero:
        return INVALID
    if text[at] == c'.':
        start = at + 1
        at = after_digits(text, start)
    if text[at] | 0x20 == c'e' and at > start:
        start = at + 1 + (text[at + 1] in b"+-")
        at = after_digits(text, start)
    return at if at > start else INVALID


cdef inline Py_ssize_t read_word(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    cdef uint64_t word = load32(text + at)
    cdef bint is_false = (word == load32(b"fals")) & (text[at + 4] == c'e')
    if (word == load32(b"true")) | (word == load32(b"null")) | is_false:
        return at + 4 + is_false
    if memcmp(text + at, b"NaN", 3) == 0:
        return at + 3
    at += text[at] == c'-'
    return at + 8 if load64(text + at) == load64(b"Infinity") else INVALID


cdef inline Py_ssize_t read_value(
    JsonScanner scanner, const uint8_t* text, Py_ssize_t at, Member* member, int depth
) except -1 nogil:
    cdef uint8_t first = text[at]
    if first == c'"':
        return read_string(scanner, text, at)
    if first <= c'9' and text[at + 1] != c'I':  # a digit or a minus, but not -Infinity
        return read_number(text, at + (first == c'-'))
    return read_other(scanner, text, at, member, depth)


cdef Py_ssize_t read_other(
    JsonScanner scanner, const uint8_t* text, Py_ssize_t at, Member* member, int depth
) except -1 nogil:
    cdef uint8_t first = text[at]
    if first != c'{' and first != c'[':
        return read_word(text, at)
    if depth == DEEPEST:
        return refuse_depth(scanner)
    if first == c'{':
        return read_object(scanner, at, member, depth + 1)
    return read_array(scanner, at, depth + 1)


cdef Py_ssize_t refuse_depth(JsonScanner scanner) except -1 with gil:
    if scanner.names is None:
        raise BadRecord(scanner.lines, f"this JSON is nested deeper than the limit of {DEEPEST} levels")
    return INVALID


cdef Py_ssize_t read_array(JsonScanner scanner, Py_ssize_t at, int depth) except -1 nogil:
    cdef const uint8_t* text = scanner.text
    at = after_space(text, at + 1)
    if text[at] == c']':
        return at + 1
    while True:
        at = read_value(scanner, text, at, scanner.unnamed, depth)
        if at == INVALID:
            return INVALID
        at = after_space(text, at)
        if text[at] != c',':
            return at + 1 if text[at] == c']' else INVALID
        at = after_space(text, at + 1)


cdef Py_ssize_t read_object(JsonScanner scanner, Py_ssize_t at, Member* parent, int depth) except -1 nogil:
    cdef const uint8_t* text = scanner.text
    cdef Guess* guess = &parent.inside
    cdef Member* member
    cdef Member* found
    cdef Py_ssize_t mark
    while True:
        # A guess ends where a value began, but this line may have more space there.
        if likely(comes_true(guess, text + at) and text[at + guess.length] > c' '):
            member = guess.member
            at += guess.length
        else:
            mark = after_space(text, at + (guess == &parent.inside))
            if text[mark] == c'}':
                return mark + 1
            if guess != &parent.inside:
                if text[mark] != c',':
                    return INVALID
                mark = after_space(text, mark + 1)
            mark = read_key(scanner, mark, parent, &found)
            if mark == INVALID:
                return INVALID
            scanner.learn(guess, at, mark, found)
            member, at = found, mark
        member.start = scanner.origin + at
        at = read_value(scanner, text, at, member, depth)
        if at == INVALID:
            return INVALID
        member.end = at
        guess = &member.after


cdef Py_ssize_t read_key(JsonScanner scanner, Py_ssize_t at, Member* parent, Member** found) except -1 nogil:
    """Read a key and its colon, up to the value."""
    cdef const uint8_t* text = scanner.text
    cdef Py_ssize_t end = read_string(scanner, text, at) if text[at] == c'"' else INVALID
    if end == INVALID or text[after_space(text, end)] != c':':
        return INVALID
    found[0] = scanner.member_named(parent, text + at + 1, end - at - 2, scanner.last_escape > at)
    return after_space(text, after_space(text, end) + 1)


cdef inline int value_key(KeyedScanner scanner, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil:
    cdef const uint8_t* value = scanner.text + start
    if value[0] == c'"':
        if (<JsonScanner>scanner).last_escape > start and next_mark(scanner.marks[0], start + 1) < end - 1:
            return scanner.decode(start + 1, end - 1, key)
        key[0] = string_key(value + 1, end - start - 2)
    elif value[0] == c'{' or value[0] == c'[':
        return compact_key(scanner, value, end - start, key)
    elif value[0] != c'n':  # null stays missing
        key[0] = field_key(value, end - start)
    return 0


cdef int compact_key(KeyedScanner scanner, const uint8_t* value, Py_ssize_t size, Key* key) except -1 nogil:
    """The text of an array or object, in one spelling."""
    cdef uint8_t* out = scanner.arena.take(size)
    key[0] = field_key(out, compact(value, size, out, &scanner.ascii))
    return 0
