from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ..values.arena cimport Arena
from ..base.bits cimport load64
from ..values.dictionary cimport Dictionary
from ..values.keys cimport Key, missing_key
from .lines cimport ROW, LineFormatScanner, note_present, put
from ..base.memory cimport Buffer


cdef enum:
    LONGEST_GUESS = 32


# The bytes that last led from some point of a line to the next value, such as `,"status":`.
# When they come again, the key needs neither parsing nor looking up.
cdef struct Guess:
    uint64_t words[4]
    uint64_t masks[4]
    Py_ssize_t length
    Member* member


# One key at one place in the nesting. Members never move.
cdef struct Member:
    int64_t start  # of its latest value, counting from the first byte ever scanned
    Py_ssize_t end  # of that value, in its slab
    Guess after  # from the end of its value
    Guess inside  # from the start of its value
    Member* parent
    Member* rival  # the next member with the same dotted path
    uint32_t id
    uint32_t path  # the id in paths, or 0 if nothing wanted is at or below it
    int depth
    bint listed


# The base of the formats whose records name their own fields.
cdef class KeyedScanner(LineFormatScanner):
    cdef Member* root  # its start is that of the line
    cdef Member* unnamed  # the parent of keys that no path reaches
    cdef Member* stranger  # stands for every unwanted key once too many are known
    cdef Arena member_arena
    cdef Dictionary member_ids  # of the parent's id followed by the key
    cdef Buffer members  # Member* by id
    cdef Dictionary paths  # the wanted names, and each of their parts up to a dot
    cdef Buffer column_paths  # uint32_t by column
    cdef Buffer holders  # by path: the first of its members
    cdef Buffer scratch

    # While names are being listed, nothing is guessed and each line's members are kept in the trail.
    cdef list names
    cdef Buffer trail
    cdef Py_ssize_t trail_length

    cdef Member* member_named(
        self, Member* parent, const uint8_t* name, size_t length, bint escaped
    ) except NULL nogil
    cdef void learn(self, Guess* guess, Py_ssize_t start, Py_ssize_t end, Member* member) noexcept nogil
    # The key of text[start:end] with its escapes decoded.
    cdef int decode(self, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil
    # Whether a member's value makes it a field to list.
    cdef bint is_leaf(self, const Member* member) noexcept nogil
    cdef int list_trail(self) except -1 nogil
    cdef list names_in(self, data)


cdef inline uint64_t mismatch(const Guess* guess, const uint8_t* text, int word) noexcept nogil:
    return (load64(text + 8 * word) & guess.masks[word]) ^ guess.words[word]


cdef inline bint comes_true(const Guess* guess, const uint8_t* text) noexcept nogil:
    if mismatch(guess, text, 0) | mismatch(guess, text, 1):
        return False
    return guess.length <= 16 or not (mismatch(guess, text, 2) | mismatch(guess, text, 3))


cdef inline void begin_line(KeyedScanner scanner, Py_ssize_t start) noexcept nogil:
    scanner.root.start = scanner.origin + start
    scanner.trail_length = 0


cdef inline bint is_current(const Member* member) noexcept nogil:
    """Whether its latest value is in this line, and not under a key that was then repeated."""
    while member.parent != NULL:
        if member.start <= member.parent.start:
            return False
        member = member.parent
    return True


cdef inline const Member* member_for(KeyedScanner scanner, Py_ssize_t column) noexcept nogil:
    """The member that holds this line's value, or NULL. The least nested wins, and then the last."""
    cdef const Member* best = NULL
    cdef uint32_t path = (<uint32_t*>scanner.column_paths.data)[column]
    cdef const Member* member = (<Member**>scanner.holders.data)[path]
    while member != NULL:
        if is_current(member) and (
            best == NULL or member.depth < best.depth
            or (member.depth == best.depth and member.start > best.start)
        ):
            best = member
        member = member.rival
    return best


# Writes the key of the value at text[start:end] over a missing key.
ctypedef int (*ValueReader)(KeyedScanner scanner, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil


cdef inline int finish_row(KeyedScanner scanner, ValueReader value_key) except -1 nogil:
    cdef const Member* member
    cdef Py_ssize_t column
    cdef Key key
    for column in range(scanner.width):
        member = member_for(scanner, column)
        key = missing_key()
        if member != NULL:
            note_present(scanner, column, True)
            value_key(scanner, member.start - scanner.origin, member.end, &key)
        put(scanner, column, key)
    if scanner.trail_length:
        scanner.list_trail()
    return ROW
