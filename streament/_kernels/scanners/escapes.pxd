from libc.stdint cimport uint8_t


# The length of the JSON escape that starts at this backslash, or 0 if it is none.
cdef int escape_length(const uint8_t* text) noexcept nogil

# Writes the inside of a quoted string with its JSON escapes decoded, and returns the length, which never
# grows. Other backslashes stay. It clears ascii if it makes a character outside ASCII.
cdef size_t unescape(const uint8_t* text, size_t length, uint8_t* out, bint* ascii) noexcept nogil

# Writes valid JSON without the white space between its parts, and with only the escapes that it needs, as
# json.dumps spells them. The length and ascii are as for unescape.
cdef size_t compact(const uint8_t* text, size_t length, uint8_t* out, bint* ascii) noexcept nogil
