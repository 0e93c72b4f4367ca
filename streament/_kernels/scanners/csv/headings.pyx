"""The lines among a table's rows that are none: its header again, the titles above that, and comments."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp

from .structure cimport CR, SPACE
from ...base.memory cimport release, resize


cdef inline Text span(Fields record, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """These fields as they are written, without the carriage return of a line end."""
    cdef uint32_t start = record.separators[first] + 1
    cdef Text text = Text(record.data + start, record.separators[stop] - start)
    text.length -= text.length > 0 and text.data[text.length - 1] == CR
    return text


cdef inline Text stripped(Text text) noexcept nogil:
    while text.length and text.data[0] == SPACE:
        text = Text(text.data + 1, text.length - 1)
    while text.length and text.data[text.length - 1] == SPACE:
        text.length -= 1
    return text


cdef inline Text bare(Fields record, Py_ssize_t field, int quote) noexcept nogil:
    """A field without the spaces and quotes around it."""
    cdef Text text = stripped(span(record, field, field + 1))
    if text.length > 1 and text.data[0] == quote and text.data[text.length - 1] == quote:
        return stripped(Text(text.data + 1, text.length - 2))
    return text


cdef inline bint are_equal(Text one, Text other) noexcept nogil:
    return one.length == other.length and memcmp(one.data, other.data, one.length) == 0


@cython.final
cdef class Headings:
    """The header's `line` and its `names`, and how many titles with how many filled fields may stand above.

    With no `title_fields`, a title has no delimiter. `is_title` judges its first field.
    """

    def __init__(
        self, bytes line not None=b"", names=(), bint may_reorder=False, Py_ssize_t title_lines=0,
        Py_ssize_t title_fields=0, is_title=None
    ):
        cdef bytes name
        names = tuple(names)
        self.owners, self.line = (line, names), Text(line, len(line))
        self.may_reorder, self.title_lines, self.title_fields = may_reorder, title_lines, title_fields
        self.is_title = is_title
        resize(&self.names, len(names), sizeof(Text))
        resize(&self.order, len(names), 4)
        self.name_count = 0
        for name in names:
            (<Text*>self.names.data)[self.name_count] = Text(name, len(name))
            self.name_count += 1
            self.expect(name)

    def __dealloc__(self):
        release(&self.names)
        release(&self.order)

    cdef int expect(self, bytes start) except -1:
        cdef const uint8_t* text = start
        cdef Py_ssize_t prefix
        if len(start) > 1:
            self.may_start[prefix_of(text)] = True
        elif start:
            for prefix in range(PREFIXES >> 8):
                self.may_start[prefix << 8 | text[0]] = True
        return 0

    cdef Match match(self, Fields record) noexcept nogil:
        cdef const Text* names = <Text*>self.names.data
        cdef uint32_t* order = <uint32_t*>self.order.data
        cdef Py_ssize_t field, other, index = 0, filled = 0
        cdef bint is_same = True
        cdef Text text
        if self.line.length and are_equal(span(record, 0, record.count), self.line):
            return SAME_HEADER
        for field in range(record.count):
            text = bare(record, field, self.dialect.quote)
            if field >= self.name_count and not text.length:
                continue
            if field < self.name_count and are_equal(text, names[field]):
                index = field
            elif self.may_reorder:
                is_same = False
                for index in range(self.name_count):
                    if are_equal(text, names[index]):
                        break
                else:
                    return NO_HEADER
            else:
                return NO_HEADER
            if not filled:
                for other in range(self.name_count):
                    order[other] = ABSENT
            if order[index] != ABSENT:
                return NO_HEADER
            order[index], filled = field, filled + 1
        if is_same and filled and filled == self.name_count:
            return SAME_HEADER
        return OTHER_ORDER if self.may_reorder and filled > 1 else NO_HEADER

    cdef bint is_blank(self, Fields record) noexcept nogil:
        cdef Text text = span(record, 0, record.count)
        cdef Py_ssize_t at
        for at in range(text.length):
            if not (text.data[at] == self.dialect.delimiter or text.data[at] == SPACE and self.dialect.trim):
                return False
        return True

    cdef bint is_comment(self, Fields record, bint fits) noexcept nogil:
        cdef Text text = span(record, 0, record.count)
        cdef Py_ssize_t field, marks = 0
        cdef bint is_padded = record.count > 1, is_punctuated = not fits
        while marks < text.length and text.data[marks] == c"#":
            marks += 1
        if not marks or (marks < text.length and text.data[marks] != SPACE):
            return False
        if text.length > 5 and memcmp(text.data, b"# of ", 5) == 0:  # reads "number of"
            return False
        for field in range(1, record.count):
            text = span(record, field, field + 1)
            is_padded &= text.length == 0
            is_punctuated &= text.length > 0 and text.data[0] == SPACE
        return is_padded or is_punctuated

    cdef bint may_be_title(self, Fields record) except -1 nogil:
        cdef Text first = bare(record, 0, self.dialect.quote)
        cdef Py_ssize_t field, filled = 0
        for field in range(record.count):
            filled += bare(record, field, self.dialect.quote).length > 0
            if filled > self.title_fields and record.count > 1:
                return False
        if record.count > 1 and not filled:
            return False
        with gil:
            return self.is_title is None or bool(self.is_title(first.data[:first.length]))
