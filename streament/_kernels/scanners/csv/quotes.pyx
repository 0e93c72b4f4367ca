"""How the quotes of one record close. Only the records of a stretch that raises doubt come here."""

from libc.stdint cimport uint8_t

from .structure cimport BACKSLASH, CR, LF, SPACE, Dialect


cdef enum State:
    AT_START
    UNQUOTED
    QUOTED
    CLOSED
    PADDED  # closed, and then spaces


cdef Record inspect_record(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t size, bint final, Py_ssize_t field_count
) noexcept nogil:
    cdef Record record = Record(SOUND, size, False, False)
    cdef State state = AT_START
    cdef Py_ssize_t at, fields_on_line = 1, fields_on_first_line = 0
    cdef bint spans_lines = False, is_escaped = False
    cdef uint8_t byte
    for at in range(size):
        byte = data[at]
        record.has_backslash_quote |= byte == dialect.quote and at > 0 and data[at - 1] == BACKSLASH
        if is_escaped:
            is_escaped = False
            continue
        is_escaped = byte == dialect.escape
        fields_on_line += byte == dialect.delimiter
        if state == QUOTED:
            if byte == dialect.quote:
                state = CLOSED
            elif byte == LF or byte == CR:
                fields_on_first_line = fields_on_first_line or fields_on_line
                spans_lines, fields_on_line = True, 1
        elif byte == LF or byte == CR:
            record.length = at + 1
            break
        elif byte == dialect.delimiter:
            state, spans_lines = AT_START, False
        elif byte == dialect.quote and (state == AT_START or state == CLOSED):
            state = QUOTED
        elif state == CLOSED or state == PADDED:
            if byte == SPACE:
                state = PADDED
            elif spans_lines:
                record.quoting, record.length = TORN, at + 1
                return record
            else:
                record.quoting, state = LOOSE, UNQUOTED
        elif not (byte == SPACE and dialect.trim):
            state = UNQUOTED
    else:
        if not final:
            record.quoting = UNFINISHED
        elif state == QUOTED:
            record.quoting = UNCLOSED
    record.joins_rows = min(fields_on_first_line, fields_on_line) >= max(field_count, 2)
    return record
