"""From the bytes of CSV fields to their values."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ...base.bits cimport cloned_void, load64, lowest_bit
from .structure cimport CR, NO_BYTE, SPACE, Dialect
from ...values.keys cimport INLINE, field_key, short_field_key


cdef uint64_t EVERY_BYTE = 0x0101010101010101


cdef cloned_void read_plain(
    const Field* given, const uint8_t* is_special, Py_ssize_t* next_row
) noexcept nogil:
    """Go on until a field is absent or long, or has a special byte at either end."""
    cdef Field field = given[0]
    cdef const uint32_t* bounds
    cdef const uint8_t* text
    cdef uint32_t start, length
    cdef Py_ssize_t row = next_row[0]
    while row < field.count and field.position < field.rows[row].fields:
        bounds = field.separators + field.rows[row].first
        start = bounds[0] + 1
        text, length = field.data + start, bounds[1] - start
        # An empty field reads its own separator, in place of a branch.
        if length > INLINE or is_special[text[0]] | is_special[text[length - (length != 0)]]:
            break
        field.keys[row] = short_field_key(text, length)
        row += 1
    next_row[0] = row


cdef cloned_void read_tidy(
    const Field* given, const Dialect* dialect, bint rewrites, Py_ssize_t* next_row
) noexcept nogil:
    """Go on until a field is absent, or needs more than to lose a carriage return and a pair of quotes."""
    cdef Field field = given[0]
    cdef int quote = dialect.quote, padding = SPACE if dialect.trim else NO_BYTE
    cdef int untidy_quote = quote if rewrites else NO_BYTE
    cdef const uint32_t* bounds
    cdef const uint8_t* text
    cdef uint32_t start
    cdef size_t length, quoted
    cdef Py_ssize_t row = next_row[0]
    cdef uint8_t last
    while row < field.count and field.position < field.rows[row].fields:
        bounds = field.separators + field.rows[row].first
        start = bounds[0] + 1
        text, length = field.data + start, bounds[1] - start
        last = text[length - (length != 0)]
        if last == CR and length:
            length -= 1
            last = text[length - (length != 0)]
        if text[0] == untidy_quote or text[0] == padding or last == padding:
            break
        quoted = (text[0] == quote) & (length != 0)
        field.keys[row] = field_key(text + quoted, length - 2 * quoted)
        row += 1
    next_row[0] = row


cdef Py_ssize_t read_fields(
    const Field* field, Py_ssize_t row, const Dialect* dialect, bint rewrites, const uint8_t* is_special
) noexcept nogil:
    if dialect.escape != NO_BYTE:
        return row
    if is_special:
        read_plain(field, is_special, &row)
    else:
        read_tidy(field, dialect, rewrites, &row)
    return row


cdef Py_ssize_t undouble_quotes(
    const uint8_t* text, Py_ssize_t length, uint8_t quote, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t at = 0, dropped = 0
    cdef uint64_t word, quotes
    while at < length:
        word = load64(text + at)
        memcpy(out + at - dropped, &word, 8)
        word ^= EVERY_BYTE * quote
        quotes = (word - EVERY_BYTE) & ~word & EVERY_BYTE << 7
        if not quotes:
            at += 8
            continue
        at += lowest_bit(quotes) >> 3
        if at >= length:
            break
        if at + 1 == length or text[at + 1] != quote:
            return -1
        at, dropped = at + 2, dropped + 1
    return length - dropped


cdef Py_ssize_t unquote(
    const Dialect* dialect, const uint8_t* text, Py_ssize_t length, uint8_t* out
) noexcept nogil:
    cdef bint inside = length > 0 and text[0] == dialect.quote
    cdef Py_ssize_t at = inside, written = 0, kept = 0
    cdef uint8_t byte
    while at < length:
        byte = text[at]
        at += 1
        if byte == dialect.escape and at < length:
            byte = text[at]
            at += 1
        elif inside and byte == dialect.quote:
            inside = at < length and text[at] == dialect.quote
            if not inside:
                continue
            at += 1
        elif not inside and byte == CR:
            break
        elif not inside and byte == SPACE and dialect.trim:
            out[written] = byte
            written += 1
            continue
        out[written] = byte
        written += 1
        kept = written
    return kept
