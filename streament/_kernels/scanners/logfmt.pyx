"""logfmt: `key=value` pairs, with quotes around the values that need them."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, strchr, strncmp

from .keyed cimport Guess, KeyedScanner, Member, begin_line, comes_true, finish_row
from ..values.keys cimport Key, field_key, text_key
from .lines cimport NO_RECORD, closing_quote, next_mark, string_key


cdef enum:
    QUOTES
    BACKSLASHES
    GAPS

cdef enum:
    INVALID = 0  # each reader returns a position after the line's start

# A key may hold what go-logfmt allows. A flag leaves out the punctuation of prose and source code, which is
# what tells those from records.
cdef uint8_t[256] IN_KEY, IN_FLAG
cdef int code
for code in range(256):
    IN_KEY[code] = code > c' ' and code not in b'="'
    IN_FLAG[code] = IN_KEY[code] and code not in b"'(),;{}<>"

cdef const char* UNITS = b"ns us ms s sec secs seconds m min minutes h hours days kb kB mb gb bytes "


@cython.final
cdef class LogfmtScanner(KeyedScanner):
    """A record is not indented, and it opens with a pair or has no more flags than pairs.

    A word that is no pair continues the unquoted value before it. Otherwise it is a flag, with the value
    "true". If a comma or a semicolon ends the first pair, that mark separates the pairs of the line.
    """

    cdef Py_ssize_t first_pair_end
    cdef bint apostrophes_close  # until a search has reached the end of this line

    def __init__(self, fields, bint strict):
        KeyedScanner.__init__(self, fields, strict)
        self.sought = b'\n"\\ '
        self.complaint = b"this line is not a logfmt record of key=value pairs"

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        begin_line(self, start)
        if self.text[start] == c' ':  # one space is no indent
            start += 1
        if not read_pairs(self, start, end):
            return NO_RECORD
        return finish_row(self, value_key)

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        cdef size_t index
        KeyedScanner.mark(self, masks, chunks)
        if memchr(self.text, c'\t', self.slab_size) != NULL:
            for index in range(<size_t>self.slab_size):
                if self.text[index] == c'\t':
                    self.marks[GAPS][index // 64] |= <uint64_t>1 << (index % 64)


def field_names(data):
    """The keys, in the order that the records first show them."""
    return LogfmtScanner([], False).names_in(data)


cdef inline bint is_gap(uint8_t byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'


cdef inline Py_ssize_t after_gaps(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    while is_gap(text[at]):
        at += 1
    return at


cdef inline Py_ssize_t end_of_word(LogfmtScanner scanner, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    return min(next_mark(scanner.marks[GAPS], at), end)


cdef inline int read_pairs(LogfmtScanner scanner, Py_ssize_t at, Py_ssize_t end) except -1 nogil:
    """Note where each value is, and return whether the line is a record."""
    cdef const uint8_t* text = scanner.text
    cdef Guess* guess = &scanner.root.inside
    cdef Member* member = NULL
    cdef Py_ssize_t word, stop, pairs = 0, flags = 0
    cdef Py_ssize_t unquoted = INVALID  # where the last value begins, if it has no quotes
    cdef bint is_open, opens_with_flag = False
    if is_gap(text[at]):
        return False
    scanner.apostrophes_close = True
    while at < end:
        if comes_true(guess, text + at):
            member = guess.member
            at += guess.length
        else:
            word = after_gaps(text, at)
            if word == end:
                break
            is_open = INVALID < unquoted < at
            stop = equals_sign(text, word)
            if stop != INVALID and not (is_open and has_query(text, word, stop)):
                member = scanner.member_named(scanner.root, text + word, stop - word, False)
                if not has_query(text, word, stop):
                    scanner.learn(guess, at, stop + 1, member)
                at = stop + 1
            else:
                stop = end_of_word(scanner, word, end)
                if is_open and not (is_number(text, unquoted, at) and is_lone_flag(text, word, stop, end)):
                    member.end = stop
                    if pairs == 1:
                        scanner.first_pair_end = stop
                elif is_flag(text, word, stop):
                    member = scanner.member_named(scanner.root, text + word, stop - word, False)
                    member.start, member.end = scanner.origin + stop, 0
                    opens_with_flag |= pairs == 0
                    flags += 1
                    guess, unquoted = &member.after, INVALID
                else:
                    return False
                at = stop
                continue
        member.start = scanner.origin + at
        if text[at] == c'"':
            member.end = closing_quote(text, scanner.marks[QUOTES], at) + 1
            at, unquoted = after_quoted(text, member.end, end), INVALID
            if at == INVALID:
                return False
        elif text[at] == c"'" and close_apostrophe(scanner, at, end, member):
            at, unquoted = after_quoted(text, member.end, end), INVALID
        else:
            unquoted = at
            member.end = at = end_of_word(scanner, at, end)
        if pairs == 0:
            scanner.first_pair_end = at
        pairs += 1
        guess = &member.after
    return pairs >= flags or not opens_with_flag


cdef inline Py_ssize_t equals_sign(const uint8_t* text, Py_ssize_t word) noexcept nogil:
    """Where the key ends, if this word starts a pair. `f(x)=1` does, but a call such as `f(x=1)` does not."""
    cdef Py_ssize_t at = word, depth = 0
    while IN_KEY[text[at]]:
        if not IN_FLAG[text[at]]:
            depth += (text[at] in b"({") - (text[at] in b")}")
        at += 1
    return at if text[at] == c'=' and at > word and depth == 0 else INVALID


cdef inline bint has_query(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Whether a key is rather the start of a URL, as in `request=GET /a?b=1`."""
    return memchr(text + start, c'?', end - start - 1) != NULL


cdef bint is_number(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    while text[start] in b"0123456789.-":
        start += 1
    return start == end


cdef bint is_flag(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    while IN_FLAG[text[start]]:
        start += 1
    return start == end and text[end - 1] != c':'


cdef bint is_unit(const uint8_t* text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef const char* unit = UNITS
    cdef Py_ssize_t length = stop - start
    while unit[0]:
        if strncmp(unit, <char*>text + start, length) == 0 and unit[length] == c' ':
            return True
        unit = strchr(unit, c' ') + 1
    return False


cdef bint is_lone_flag(const uint8_t* text, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t end) noexcept nogil:
    """As in `n=1 cached`, but not `msg=3 files copied` or `time=2024-01-31 10:00:00`."""
    if not (is_flag(text, start, stop) and c'a' <= text[start] <= c'z') or is_unit(text, start, stop):
        return False
    cdef Py_ssize_t following = after_gaps(text, stop)
    return following == end or equals_sign(text, following) != INVALID


cdef inline Py_ssize_t after_quoted(const uint8_t* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Where the pair ends, given the position after what should be its closing quote."""
    if at >= end:
        return at if at == end else INVALID
    if is_gap(text[at]):
        return at
    return at + 1 if text[at] in b",;" and (at + 1 == end or is_gap(text[at + 1])) else INVALID


cdef bint close_apostrophe(
    LogfmtScanner scanner, Py_ssize_t opening, Py_ssize_t end, Member* member
) noexcept nogil:
    """End the member's value at the next apostrophe that ends a pair, and return whether there is one."""
    cdef Py_ssize_t at
    if scanner.apostrophes_close:
        for at in range(opening + 1, end):
            if scanner.text[at] == c"'" and after_quoted(scanner.text, at + 1, end) != INVALID:
                member.end = at + 1
                return True
    scanner.apostrophes_close = False
    return False


cdef inline int value_key(KeyedScanner scanner, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil:
    cdef const uint8_t* text = scanner.text
    if end == 0:
        key[0] = text_key(b"true", 4)
    elif text[start] == c'"' and next_mark(scanner.marks[BACKSLASHES], start) < end:
        return scanner.decode(start + 1, end - 1, key)
    elif text[start] in b"\"'" and end - start >= 2 and text[end - 1] == text[start]:
        key[0] = string_key(text + start + 1, end - start - 2)
    elif text[end - 1] in b",;" and text[end - 1] == text[(<LogfmtScanner>scanner).first_pair_end - 1]:
        key[0] = field_key(text + start, end - start - 1)
    else:
        key[0] = field_key(text + start, end - start)
    return 0
