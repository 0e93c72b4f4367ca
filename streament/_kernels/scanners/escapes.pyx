"""The backslash escapes of JSON, which logfmt shares. The text is followed by its closing quote."""

from libc.stdint cimport uint8_t

from ..base.utf8 cimport write_utf8


cdef inline int code_unit(const uint8_t* text) noexcept nogil:
    """The value of a \\uXXXX escape, or -1. It reads no further than the first wrong byte."""
    cdef int index, unit = 0
    if text[0] != c'\\' or text[1] != c'u':
        return -1
    for index in range(2, 6):
        if c'0' <= text[index] <= c'9':
            unit = 16 * unit + text[index] - c'0'
        elif c'a' <= text[index] | 0x20 <= c'f':
            unit = 16 * unit + (text[index] | 0x20) - c'a' + 10
        else:
            return -1
    return unit


cdef uint8_t[256] MEANINGS
cdef uint8_t letter, meaning
for letter, meaning in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    MEANINGS[letter] = meaning


cdef int escape_length(const uint8_t* text) noexcept nogil:
    if MEANINGS[text[1]]:
        return 2
    return 6 if code_unit(text) >= 0 else 0


cdef size_t unescape(const uint8_t* text, size_t length, uint8_t* out, bint* ascii) noexcept nogil:
    cdef const uint8_t* end = text + length
    cdef size_t written = 0
    cdef int code, low
    while text < end:
        if text[0] == c'\\' and MEANINGS[text[1]]:
            out[written] = MEANINGS[text[1]]
            written += 1
            text += 2
            continue
        code = code_unit(text)
        if code < 0:
            out[written] = text[0]
            written += 1
            text += 1
            continue
        text += 6
        low = code_unit(text) if 0xD800 <= code < 0xDC00 else -1
        if 0xDC00 <= low < 0xE000:
            code = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00
            text += 6
        if code >= 0x80:
            ascii[0] = False
        written += write_utf8(code, out + written)
    return written
