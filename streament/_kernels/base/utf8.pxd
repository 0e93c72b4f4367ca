from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t


cdef inline int write_utf8(int code, uint8_t* out) noexcept nogil:
    """A lone surrogate gets three bytes of its own too, so that different ones stay different."""
    cdef int index, length = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    for index in range(length - 1, 0, -1):
        out[index] = 0x80 | code & 0x3F
        code >>= 6
    out[0] = <uint8_t>(code if length == 1 else 0xFF00 >> length | code)
    return length


cdef inline Py_ssize_t to_utf8(const Character* text, Py_ssize_t count, uint8_t* out) noexcept nogil:
    """Write code points, aligned or not, as UTF-8. Return its length, or -1 if they have none."""
    cdef Py_ssize_t index, length = 0
    cdef Character character
    cdef uint32_t code
    for index in range(count):
        memcpy(&character, <const char*>text + index * sizeof(Character), sizeof(Character))
        code = character
        if code < 0x80:
            out[length] = code
            length += 1
        elif code >> 11 == 0xD800 >> 11 or code > 0x10FFFF:
            return -1
        else:
            length += write_utf8(code, out + length)
    return length
