"""The backslash escapes of JSON, which logfmt shares. The text is followed by its closing quote."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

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
cdef uint8_t[128] LETTERS  # of the short escapes that JSON cannot do without
cdef uint8_t letter, meaning
for letter, meaning in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    MEANINGS[letter] = meaning
    if meaning != c'/':
        LETTERS[meaning] = letter


cdef int escape_length(const uint8_t* text) noexcept nogil:
    if MEANINGS[text[1]]:
        return 2
    return 6 if code_unit(text) >= 0 else 0


cdef inline int read_escape(const uint8_t* text, int* code) noexcept nogil:
    """The length of the escape or the surrogate pair that starts at this backslash, or 0 if it is none."""
    if MEANINGS[text[1]]:
        code[0] = MEANINGS[text[1]]
        return 2
    code[0] = code_unit(text)
    if code[0] < 0:
        return 0
    cdef int low = code_unit(text + 6) if 0xD800 <= code[0] < 0xDC00 else -1
    if not 0xDC00 <= low < 0xE000:
        return 6
    code[0] = 0x10000 + ((code[0] - 0xD800) << 10) + low - 0xDC00
    return 12


cdef inline int write_character(int code, uint8_t* out, bint* ascii) noexcept nogil:
    if code >= 0x80:
        ascii[0] = False
    return write_utf8(code, out)


cdef size_t unescape(const uint8_t* text, size_t length, uint8_t* out, bint* ascii) noexcept nogil:
    cdef const uint8_t* end = text + length
    cdef size_t written = 0
    cdef int code, taken
    while text < end:
        taken = read_escape(text, &code) if text[0] == c'\\' else 0
        if taken:
            written += write_character(code, out + written, ascii)
            text += taken
        else:
            out[written] = text[0]
            written += 1
            text += 1
    return written


cdef inline int write_in_string(int code, uint8_t* out, bint* ascii) noexcept nogil:
    cdef const char* hex_digits = b"0123456789abcdef"
    if code < 0x80 and LETTERS[code]:
        out[0], out[1] = c'\\', LETTERS[code]
        return 2
    if code < c' ':
        memcpy(out, b"\\u00", 4)
        out[4], out[5] = hex_digits[code // 16], hex_digits[code % 16]
        return 6
    return write_character(code, out, ascii)


cdef size_t compact(const uint8_t* text, size_t length, uint8_t* out, bint* ascii) noexcept nogil:
    cdef const uint8_t* end = text + length
    cdef size_t written = 0
    cdef bint in_string = False
    cdef int code = 0
    while text < end:
        if text[0] == c'\\':
            text += read_escape(text, &code)
            written += write_in_string(code, out + written, ascii)
        else:
            in_string ^= text[0] == c'"'
            out[written] = text[0]
            written += in_string | (text[0] > c' ')  # white space is written over
            text += 1
    return written
