from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from ..base.bits cimport fold, load32, load64


# One value in canonical form: two values are one category exactly when their keys are equal.
# The top byte of high is the tag. Below LONG_TEXT, the 16 bytes are the whole value.
cdef struct Key:
    uint64_t low
    uint64_t high


cpdef enum Tag:
    MISSING = 0x00  # the all-zero key; tags 1 to 15 are UTF-8 text of that length
    EMPTY_TEXT = 0x10
    SHORT_BYTES = 0x20  # plus the length, 0 to 15
    INTEGER = 0x30  # low is an int64; also booleans and whole floats
    FLOAT = 0x31  # low is a double that is no whole number
    DATE = 0x32  # days since 1970
    UNSIGNED = 0x33  # low is a uint64 that neither an int64 nor a double holds
    # Microseconds. The tag after each holds nanoseconds, for values that need them.
    NAIVE_TIME = 0x34
    UTC_TIME = 0x36
    DURATION = 0x38
    # From here on, low is a pointer that something else keeps alive.
    LONG_TEXT = 0x80  # the rest of high is the length
    LONG_BYTES = 0x81
    OBJECT = 0xC0  # the rest of high is the Python hash


# Which Python types brought the INTEGER keys, so that they can be shown as they came.
cpdef enum Spelling:
    AS_INT = 1
    AS_FLOAT = 2
    AS_BOOL = 4


cdef enum:
    INLINE = 15  # the longest text that fits inside a key


cdef inline int tag_of(Key key) noexcept nogil:
    return key.high >> 56


cdef inline bint is_indirect(Key key) noexcept nogil:
    return key.high >> 63


cdef inline bint is_missing(Key key) noexcept nogil:
    return key.high == 0


cdef inline bint is_text(Key key) noexcept nogil:
    return 0 < tag_of(key) <= EMPTY_TEXT or tag_of(key) == LONG_TEXT


cdef inline Key scalar_key(int tag, uint64_t payload) noexcept nogil:
    cdef Key key
    key.low = payload
    key.high = <uint64_t>tag << 56
    return key


cdef inline Key missing_key() noexcept nogil:
    return scalar_key(MISSING, 0)


cdef inline Key long_key(int tag, const void* data, size_t length) noexcept nogil:
    cdef Key key = scalar_key(tag, <size_t>data)
    key.high |= length
    return key


cdef inline size_t length_of(Key key) noexcept nogil:
    """The length of a text or bytes key."""
    return key.high << 8 >> 8 if is_indirect(key) else tag_of(key) & 15


cdef inline const uint8_t* bytes_of(const Key* key) noexcept nogil:
    return <const uint8_t*><size_t>key.low if is_indirect(key[0]) else <const uint8_t*>key


cdef inline Key short_field_key(const uint8_t* data, size_t length) noexcept nogil:
    """field_key, for a length of at most INLINE."""
    cdef const uint8_t* mask = (
        b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"
        b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    )
    cdef Key key
    mask += INLINE - length
    key.low = load64(data) & load64(mask)
    key.high = load64(data + 8) & load64(mask + 8) | <uint64_t>length << 56
    return key


cdef inline Key field_key(const uint8_t* data, size_t length) noexcept nogil:
    """The key of a field in a file, where empty means missing. It reads 16 bytes, whatever the length."""
    # Masks, not branches: field lengths are as good as random.
    cdef uint64_t is_long = -<uint64_t>(length > INLINE)
    cdef Key key = short_field_key(data, length & INLINE)
    key.low ^= (key.low ^ <size_t>data) & is_long
    key.high ^= (key.high ^ (<uint64_t>LONG_TEXT << 56 | length)) & is_long
    return key


cdef inline Key packed_key(int short_tag, int long_tag, const uint8_t* data, size_t length) noexcept nogil:
    if length > INLINE:
        return long_key(long_tag, data, length)
    cdef Key key = scalar_key(short_tag + length, 0)
    if length >= 8:
        key.low = load64(data)
        key.high |= load64(data + length - 8) >> 8 >> 8 * (15 - length)
    elif length >= 4:
        key.low = load32(data) | load32(data + length - 4) << 8 * (length - 4)
    elif length:
        key.low = data[0] | data[length >> 1] << 8 * (length >> 1) | data[length - 1] << 8 * (length - 1)
    return key


cdef inline Key text_key(const uint8_t* data, size_t length) noexcept nogil:
    """The key of UTF-8 text in memory, where empty is a value. It reads only the text."""
    return packed_key(0 if length else EMPTY_TEXT, LONG_TEXT, data, length)


cdef inline Key bytes_key(const uint8_t* data, size_t length) noexcept nogil:
    return packed_key(SHORT_BYTES, LONG_BYTES, data, length)


cdef inline Key float_key(double value) noexcept nogil:
    cdef uint64_t bits
    if value != value:
        return missing_key()
    if -9223372036854775808.0 <= value < 9223372036854775808.0 and <double><int64_t>value == value:
        return scalar_key(INTEGER, <int64_t>value)
    memcpy(&bits, &value, 8)
    return scalar_key(FLOAT, bits)


cdef inline Key unsigned_key(uint64_t value) noexcept nogil:
    if value >> 63 == 0:
        return scalar_key(INTEGER, value)
    # Doubles are 2048 apart up here.
    return scalar_key(UNSIGNED, value) if value & 2047 else float_key(<double>value)


cdef inline Key nanosecond_key(int tag, int64_t nanoseconds) noexcept nogil:
    if nanoseconds % 1000:
        return scalar_key(tag + 1, nanoseconds)
    return scalar_key(tag, nanoseconds // 1000)


cdef inline uint64_t hash_bytes(
    const uint8_t* data, size_t length, uint64_t seed_a, uint64_t seed_b
) noexcept nogil:
    """Hash 16 bytes or more, in two independent lanes."""
    cdef const uint8_t* last = data + length - 16
    cdef uint64_t front = seed_b, back = seed_b * (2 * length + 1)
    while last - data > 16:
        front = fold(load64(data) ^ seed_a, load64(data + 8) ^ front)
        back = fold(load64(data + 16) ^ seed_a, load64(data + 24) ^ back)
        data += 32
    data = min(data, last)
    front = fold(load64(data) ^ seed_a, load64(data + 8) ^ front)
    return front + fold(load64(last) ^ seed_a, load64(last + 8) ^ back)


cdef inline uint64_t hash_inline(Key key, uint64_t seed_a, uint64_t seed_b) noexcept nogil:
    return fold(key.low ^ seed_a, key.high ^ seed_b)


cdef inline uint64_t hash_key(Key key, uint64_t seed_a, uint64_t seed_b) noexcept nogil:
    """A hash that needs one more mixing step. Only an OBJECT's differs between processes."""
    if not is_indirect(key):
        return hash_inline(key, seed_a, seed_b)
    if tag_of(key) == OBJECT:
        return fold(key.high ^ seed_a, seed_b)
    return hash_bytes(<const uint8_t*><size_t>key.low, length_of(key), seed_a, seed_b) + tag_of(key)
