"""Finds the delimiters and line ends of CSV that are outside quotes, 64 bytes at a time."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ...base.bits cimport cloned_void, lowest_bit, prefix_xor
from ...base.memory cimport reserve
from ...base.vectors cimport CHUNK, bit_positions, match_bytes


cdef enum:
    PIECE = 64  # chunks whose masks are worked on together, in the first-level cache
    SPARE = 32

cdef enum:  # the order of a chunk's masks
    QUOTES
    DELIMITERS
    FEEDS
    RETURNS

# Masks by chunk. The first three begin with the last chunk of the piece before.
cdef struct Piece:
    uint64_t quotes[PIECE + 1]
    uint64_t bounds[PIECE + 1]  # delimiters, line feeds and carriage returns
    uint64_t inside[PIECE + 1]  # from each opening quote up to its closing one
    uint64_t paired[PIECE]  # the carriage returns of CRLF
    uint64_t all_ends[PIECE + 1]
    uint64_t ends[PIECE]  # outside quotes
    uint64_t separators[PIECE]
    bint has_strays  # some quote opens in mid-field
    bint rewrites
    bint loose_ends
    bint hidden_lines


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


cdef bint drop_escaped(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t chunks, uint64_t* masks, bint pending
) noexcept nogil:
    """Clear the bytes that follow an escape. Returns whether the next piece's first byte does."""
    cdef uint64_t found[4 * PIECE]
    cdef uint8_t wanted[4]
    cdef uint64_t escapes, escaped, first
    cdef Py_ssize_t chunk, kind
    wanted[0] = wanted[1] = wanted[2] = wanted[3] = dialect.escape
    match_bytes(data, chunks, wanted, found)
    for chunk in range(chunks):
        escaped, pending = pending, False
        escapes = found[4 * chunk] & ~escaped
        while escapes:
            first = escapes & -escapes
            escaped |= first << 1
            pending = first >> 63
            escapes &= ~(first | first << 1)
        for kind in range(4):
            masks[4 * chunk + kind] &= ~escaped
    return pending


cdef inline uint64_t shifted_in(uint64_t mask, uint64_t before) noexcept nogil:
    return mask << 1 | before >> 63


cdef cloned_void split_masks(const uint64_t* masks, Py_ssize_t chunks, Piece* piece) noexcept nogil:
    """The masks are followed by the next chunk's line feeds."""
    cdef Py_ssize_t chunk
    cdef uint64_t feeds, returns, paired
    for chunk in range(chunks):
        feeds, returns = masks[FEEDS], masks[RETURNS]
        piece.quotes[chunk + 1] = masks[QUOTES]
        piece.bounds[chunk + 1] = masks[DELIMITERS] | feeds | returns
        piece.all_ends[chunk], piece.paired[chunk] = feeds, returns
        masks += 4
    piece.all_ends[chunks] = masks[FEEDS]
    for chunk in range(chunks):
        feeds, returns = piece.all_ends[chunk], piece.paired[chunk]
        paired = returns & (feeds >> 1 | piece.all_ends[chunk + 1] << 63)
        piece.all_ends[chunk], piece.paired[chunk] = (feeds | returns) ^ paired, paired


cdef cloned_void resolve_quotes(Piece* piece, Py_ssize_t chunks) noexcept nogil:
    """Take every quote for one that opens or closes. Only the short second loop cannot be vectorized."""
    cdef uint64_t quotes, inside, bounds, parity, trailing
    cdef uint64_t strays = 0, rewrites = 0, loose_ends = 0, hidden_lines = 0
    cdef Py_ssize_t chunk
    for chunk in range(chunks):
        piece.inside[chunk + 1] = prefix_xor(piece.quotes[chunk + 1])
    inside = -(piece.inside[0] >> 63)
    for chunk in range(chunks):
        parity = piece.inside[chunk + 1]
        piece.inside[chunk + 1] = parity ^ inside
        inside ^= -(parity >> 63)
    for chunk in range(chunks):
        quotes, inside, bounds = piece.quotes[chunk + 1], piece.inside[chunk + 1], piece.bounds[chunk + 1]
        strays |= quotes & inside & ~shifted_in(bounds | quotes, piece.bounds[chunk] | piece.quotes[chunk])
        trailing = ~bounds & shifted_in(quotes & ~inside, piece.quotes[chunk] & ~piece.inside[chunk])
        rewrites |= trailing
        loose_ends |= trailing & ~quotes
        hidden_lines |= piece.all_ends[chunk] & inside
        piece.ends[chunk] = piece.all_ends[chunk] & ~inside
        piece.separators[chunk] = (bounds ^ piece.paired[chunk]) & ~inside
    piece.has_strays, piece.rewrites, piece.hidden_lines = strays != 0, rewrites != 0, hidden_lines != 0
    piece.loose_ends = loose_ends != 0


cdef void drop_strays(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t base, Py_ssize_t chunks, Piece* piece
) noexcept nogil:
    cdef uint64_t may_open, inside = -(piece.inside[0] >> 63)
    cdef Py_ssize_t chunk
    for chunk in range(chunks):
        may_open = shifted_in(piece.bounds[chunk + 1], piece.bounds[chunk] | piece.quotes[chunk])
        piece.quotes[chunk + 1] = drop_plain_quotes(
            dialect, data, base + chunk * CHUNK, piece.quotes[chunk + 1], may_open, inside
        )
        inside ^= -(prefix_xor(piece.quotes[chunk + 1]) >> 63)


cdef int find_structure(
    const Dialect* dialect, const uint8_t* data, Py_ssize_t size, Structure* found
) except -1 nogil:
    cdef uint64_t masks[4 * PIECE + 4]
    cdef Piece piece
    cdef uint8_t wanted[4]
    cdef bint escaped = False
    cdef Py_ssize_t chunks, index, base = 0
    wanted[QUOTES], wanted[DELIMITERS] = <uint8_t>dialect.quote, dialect.delimiter
    wanted[FEEDS], wanted[RETURNS] = LF, CR

    reserve(&found.separators, SPARE, 4)
    reserve(&found.ends, SPARE, 4)
    (<uint32_t*>found.separators.data)[0] = <uint32_t>-1
    found.separator_count, found.end_count, found.non_ascii = 1, 0, False
    found.rewrites, found.loose_ends, found.hidden_lines = False, False, dialect.escape != NO_BYTE
    piece.quotes[0], piece.bounds[0], piece.inside[0] = 0, <uint64_t>-1, 0
    while base < size:
        chunks = min(PIECE, (size - base + CHUNK - 1) // CHUNK)
        found.non_ascii |= match_bytes(data + base, chunks, wanted, masks)
        if dialect.quote == NO_BYTE:
            for index in range(chunks):
                masks[4 * index + QUOTES] = 0
        if dialect.escape != NO_BYTE:
            escaped = drop_escaped(dialect, data + base, chunks, masks, escaped)
        if base + chunks * CHUNK > size:
            for index in range(4 * chunks - 4, 4 * chunks):
                masks[index] &= (<uint64_t>1 << size % CHUNK) - 1
        masks[4 * chunks + FEEDS] = base + chunks * CHUNK < size and data[base + chunks * CHUNK] == LF
        split_masks(masks, chunks, &piece)
        resolve_quotes(&piece, chunks)
        if piece.has_strays:
            drop_strays(dialect, data, base, chunks, &piece)
            resolve_quotes(&piece, chunks)
        found.rewrites |= piece.rewrites
        found.loose_ends |= piece.loose_ends
        found.hidden_lines |= piece.hidden_lines
        piece.quotes[0], piece.bounds[0] = piece.quotes[chunks], piece.bounds[chunks]
        piece.inside[0] = piece.inside[chunks]

        reserve(&found.separators, found.separator_count + chunks * CHUNK + SPARE, 4)
        reserve(&found.ends, found.end_count + chunks * CHUNK + SPARE, 4)
        found.separator_count += bit_positions(
            piece.separators, chunks, base, <uint32_t*>found.separators.data + found.separator_count
        )
        found.end_count += bit_positions(
            piece.ends, chunks, base, <uint32_t*>found.ends.data + found.end_count
        )
        base += chunks * CHUNK
    found.unclosed = piece.inside[0] >> 63
    return 0
