"""logfmt: `key=value` pairs, with quotes around the values that need them."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr

from .keyed cimport Guess, KeyedScanner, Member, begin_line, comes_true, finish_row
from ..values.keys cimport Key, field_key, text_key
from .lines cimport NO_RECORD, closing_quote, next_mark


cdef enum:
    QUOTES
    BACKSLASHES
    GAPS

# Leaving out the punctuation of prose and source code is what tells those from records.
cdef uint8_t[256] IN_KEY
cdef int code
for code in range(256):
    IN_KEY[code] = code > 0x20 and code not in b"=\"'(),;{}<>"


@cython.final
cdef class LogfmtScanner(KeyedScanner):
    """A record is not indented, and it opens with a pair or has no more bare keys than pairs.

    A bare key has the value "true".
    """

    def __init__(self, fields, bint strict):
        KeyedScanner.__init__(self, fields, strict)
        self.sought = b'\n"\\ '
        self.complaint = b"this line is not a logfmt record of key=value pairs"

    cdef int read_line(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        begin_line(self, start)
        if not read_pairs(self, start + (self.text[start] == c' '), end):
            return NO_RECORD
        return finish_row(self, value_key)

    cdef void mark(self, const uint64_t* masks, size_t chunks) noexcept nogil:
        cdef size_t index
        KeyedScanner.mark(self, masks, chunks)
        if memchr(self.text, c'\t', self.slab_size) != NULL:
            for index in range(<size_t>self.slab_size):
                self.marks[GAPS][index >> 6] |= <uint64_t>(self.text[index] == c'\t') << (index & 63)


def field_names(data):
    """The keys, in the order that the records first show them."""
    return LogfmtScanner([], False).names_in(data)


cdef inline bint is_gap(uint8_t byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'


cdef inline int read_pairs(LogfmtScanner scanner, Py_ssize_t at, Py_ssize_t end) except -1 nogil:
    """Note where each value is, and return whether the line is a record."""
    cdef const uint8_t* text = scanner.text
    cdef Guess* guess = &scanner.root.inside
    cdef Member* member
    cdef Py_ssize_t name, mark, pairs = 0, bare = 0
    cdef bint opens_bare = False
    if is_gap(text[at]):
        return False
    while at < end:
        if comes_true(guess, text + at):
            member = guess.member
            at += guess.length
        else:
            name = at
            while is_gap(text[name]):
                name += 1
            if name == end:
                break
            mark = name
            while IN_KEY[text[mark]]:
                mark += 1
            if mark == name or text[mark - 1] == c':':
                return False
            member = scanner.member_named(scanner.root, text + name, mark - name, False)
            if text[mark] != c'=':
                if mark < end and not is_gap(text[mark]):
                    return False
                opens_bare |= pairs == 0
                bare += 1
                member.start, member.end = scanner.origin + mark, 0
                at, guess = mark, &member.after
                continue
            scanner.learn(guess, at, mark + 1, member)
            at = mark + 1
        member.start = scanner.origin + at
        if text[at] == c'"':
            at = closing_quote(text, scanner.marks[QUOTES], at) + 1
            if at > end or at < end and not is_gap(text[at]):
                return False
        else:
            at = min(next_mark(scanner.marks[GAPS], at), end)
        member.end = at
        pairs += 1
        guess = &member.after
    return pairs >= bare or not opens_bare


cdef inline int value_key(KeyedScanner scanner, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil:
    if end == 0:
        key[0] = text_key(b"true", 4)
    elif scanner.text[start] != c'"':
        key[0] = field_key(scanner.text + start, end - start)
    elif next_mark(scanner.marks[BACKSLASHES], start) < end:
        return scanner.decode(start + 1, end - 1, key)
    else:
        key[0] = field_key(scanner.text + start + 1, end - start - 2)
    return 0
