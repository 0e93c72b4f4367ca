"""Finds the delimiters and line ends of CSV that are outside quotes, 64 bytes at a time."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .bits cimport likely, lowest_bit, prefix_xor
from .memory cimport reserve
from .vectors cimport CHUNK, bit_positions, match_bytes


cdef enum:
    PIECE = 64  # chunks whose masks are worked on together, in the first-level cache
    SPARE = 32

cdef enum:  # the order of a chunk's masks
    QUOTES
    DELIMITERS
    FEEDS
    RETURNS

# What one chunk passes to the next.
cdef struct Carry:
    uint64_t inside  # all ones within quotes
    uint64_t may_open  # 1 if a quote in the first byte would open or continue a quoted field
    uint64_t closed  # 1 after a closing quote
    uint64_t escaped  # 1 after an escape byte
    uint64_t rewrites
    uint64_t hidden_lines


cdef bint follows_padding(const Dialect* dialect, const uint8_t* data, Py_ssize_t at) noexcept nogil:
    """Whether only spaces stand between the start of a field and this byte."""
    if not dialect.trim or dialect.delimiter == SPACE:
        return False
    while at and data[at - 1] == SPACE:
        at -= 1
    if at and not (data[at - 1] == dialect.delimiter or data[at - 1] == LF or data[at - 1] == CR):
        return False
    cdef Py_ssize_t escapes = 0
    while at - escapes > 1 and data[at - escapes - 2] == dialect.escape:
        escapes += 1
    return escapes % 2 == 0


cdef uint64_t drop_plain_quotes(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t base, uint64_t quotes, uint64_t may_open,
    uint64_t inside
) noexcept nogil:
    """Clear the quotes in mid-field, as in 5" disk. Each one changes the meaning of those after it."""
    cdef uint64_t stray, first
    while True:
        stray = quotes & (prefix_xor(quotes) ^ inside) & ~(may_open | quotes << 1)
        if not stray:
            return quotes
        first = stray & -stray
        if follows_padding(dialect, data, base + lowest_bit(first)):
            may_open |= first
        else:
            quotes ^= first


cdef void drop_escaped(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t chunks, uint64_t* masks, Carry* carry
) noexcept nogil:
    cdef uint64_t found[4 * PIECE]
    cdef uint8_t wanted[4]
    cdef uint64_t escapes, escaped, first
    cdef Py_ssize_t chunk, kind
    wanted[0] = wanted[1] = wanted[2] = wanted[3] = dialect.escape
    match_bytes(data, chunks, wanted, found)
    for chunk in range(chunks):
        escaped, carry.escaped = carry.escaped, 0
        escapes = found[4 * chunk] & ~escaped
        while escapes:
            first = escapes & -escapes
            escaped |= first << 1
            carry.escaped = first >> 63
            escapes &= ~(first | first << 1)
        carry.hidden_lines |= escaped & (masks[4 * chunk + FEEDS] | masks[4 * chunk + RETURNS])
        for kind in range(4):
            masks[4 * chunk + kind] &= ~escaped


cdef inline void resolve_quotes(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t base, Py_ssize_t chunks, const uint64_t* masks,
    Carry* shared, uint64_t* separators, uint64_t* ends
) noexcept nogil:
    """Turn a piece's masks, which are followed by the next chunk's line feeds, into its structure."""
    cdef Carry carry = shared[0]
    cdef uint64_t quotes, breaks, bounds, inside, closing, may_open
    cdef Py_ssize_t chunk
    for chunk in range(chunks):
        quotes = masks[QUOTES]
        breaks = masks[FEEDS] | masks[RETURNS]
        bounds = masks[DELIMITERS] | breaks
        may_open = bounds << 1 | carry.may_open
        inside = prefix_xor(quotes) ^ carry.inside
        if not likely(quotes & inside & ~(may_open | quotes << 1) == 0):
            quotes = drop_plain_quotes(dialect, data, base + chunk * CHUNK, quotes, may_open, carry.inside)
            inside = prefix_xor(quotes) ^ carry.inside
        closing = quotes & ~inside
        carry.rewrites |= (closing << 1 | carry.closed) & ~bounds
        carry.hidden_lines |= breaks & inside
        carry.inside, carry.may_open, carry.closed = -(inside >> 63), (bounds | quotes) >> 63, closing >> 63
        breaks &= ~(masks[RETURNS] & (masks[FEEDS] >> 1 | masks[4 + FEEDS] << 63))
        ends[chunk] = breaks & ~inside
        separators[chunk] = (masks[DELIMITERS] | breaks) & ~inside
        masks += 4
    shared[0] = carry


cdef int find_structure(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t size, Structure* found
) except -1 nogil:
    cdef uint64_t masks[4 * PIECE + 4]
    cdef uint64_t separators[PIECE]
    cdef uint64_t ends[PIECE]
    cdef uint8_t wanted[4]
    cdef Carry carry = Carry(0, 1, 0, 0, 0, 0)
    cdef Py_ssize_t chunks, index, base = 0
    wanted[QUOTES], wanted[DELIMITERS] = <uint8_t>dialect.quote, dialect.delimiter
    wanted[FEEDS], wanted[RETURNS] = LF, CR

    reserve(&found.separators, SPARE, 4)
    reserve(&found.ends, SPARE, 4)
    (<uint32_t*>found.separators.data)[0] = <uint32_t>-1
    found.separator_count, found.end_count, found.non_ascii = 1, 0, False
    while base < size:
        chunks = min(PIECE, (size - base + CHUNK - 1) // CHUNK)
        found.non_ascii |= match_bytes(data + base, chunks, wanted, masks)
        if dialect.quote == NO_BYTE:
            for index in range(chunks):
                masks[4 * index + QUOTES] = 0
        if dialect.escape != NO_BYTE:
            drop_escaped(dialect, data + base, chunks, masks, &carry)
        if base + chunks * CHUNK > size:
            for index in range(4 * chunks - 4, 4 * chunks):
                masks[index] &= (<uint64_t>1 << size % CHUNK) - 1
        masks[4 * chunks + FEEDS] = base + chunks * CHUNK < size and data[base + chunks * CHUNK] == LF
        resolve_quotes(dialect, data, base, chunks, masks, &carry, separators, ends)

        reserve(&found.separators, found.separator_count + chunks * CHUNK + SPARE, 4)
        reserve(&found.ends, found.end_count + chunks * CHUNK + SPARE, 4)
        found.separator_count += bit_positions(
            separators, chunks, base, <uint32_t*>found.separators.data + found.separator_count
        )
        found.end_count += bit_positions(ends, chunks, base, <uint32_t*>found.ends.data + found.end_count)
        base += chunks * CHUNK
    found.unclosed, found.rewrites = carry.inside != 0, carry.rewrites != 0
    found.hidden_lines = carry.hidden_lines != 0
    return 0
