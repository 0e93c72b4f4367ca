"""What JSON Lines and logfmt share: which key is which column, and which key is likely to come next."""

from libc.stdint cimport UINT64_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..values.arena cimport Arena
from ..base.bits cimport load64
from ..values.dictionary cimport Dictionary
from .escapes cimport unescape
from ..values.keys cimport Key, bytes_key, bytes_of, length_of
from .lines cimport LineFormatScanner, string_key
from ..base.memory cimport release, reserve, resize
from .scanner cimport PADDING


cdef enum:
    MOST_MEMBERS = 8192  # objects keyed by ids would otherwise make memory follow the file's size
    ID_SIZE = 4


cdef class KeyedScanner(LineFormatScanner):
    def __init__(self, fields, bint strict):
        cdef bytes name
        cdef Py_ssize_t column, length
        LineFormatScanner.__init__(self, len(fields), strict)
        self.member_arena, self.member_ids, self.paths = Arena(), Dictionary(), Dictionary()
        resize(&self.column_paths, self.width, sizeof(uint32_t))
        for column in range(self.width):
            name = fields[column].encode("utf-8", "surrogateescape")
            for length in range(len(name)):
                if name[length] == c'.':
                    self.paths.intern_one(bytes_key(name, length))
            (<uint32_t*>self.column_paths.data)[column] = self.paths.intern_one(bytes_key(name, len(name)))
        resize(&self.holders, self.paths.size, sizeof(Member*))
        memset(self.holders.data, 0, self.holders.size)
        self.root = new_member(self, 0)
        self.unnamed = new_member(self, self.member_ids.intern_one(bytes_key(b"u", 1)))
        self.stranger = new_member(self, self.member_ids.intern_one(bytes_key(b"s", 1)))

    def __dealloc__(self):
        release(&self.members)
        release(&self.column_paths)
        release(&self.holders)
        release(&self.scratch)
        release(&self.trail)

    cdef Member* member_named(
        self, Member* parent, const uint8_t* name, size_t length, bint escaped
    ) except NULL nogil:
        cdef bint ascii
        cdef Member* member
        reserve(&self.scratch, ID_SIZE + length, 1)
        cdef uint8_t* label = <uint8_t*>self.scratch.data
        memcpy(label, &parent.id, ID_SIZE)
        if escaped:
            length = unescape(name, length, label + ID_SIZE, &ascii)
        else:
            memcpy(label + ID_SIZE, name, length)
        cdef int64_t known = self.member_ids.find(bytes_key(label, ID_SIZE + length))
        member = (<Member**>self.members.data)[known] if known >= 0 else add_member(self, parent, length)
        if self.names is not None:
            reserve(&self.trail, self.trail_length + 1, sizeof(Member*))
            (<Member**>self.trail.data)[self.trail_length] = member
            self.trail_length += 1
        return member

    cdef void learn(self, Guess* guess, Py_ssize_t start, Py_ssize_t end, Member* member) noexcept nogil:
        cdef Py_ssize_t index, left
        # What follows the stranger depends on the parent that it stands under.
        if end - start > LONGEST_GUESS or guess == &self.stranger.after or self.names is not None:
            return
        guess.length, guess.member = end - start, member
        for index in range(4):
            left = min(max(guess.length - 8 * index, 0), 8)
            guess.masks[index] = UINT64_MAX if left == 8 else (<uint64_t>1 << (8 * left)) - 1
            guess.words[index] = load64(self.text + start + 8 * index) & guess.masks[index]

    cdef int decode(self, Py_ssize_t start, Py_ssize_t end, Key* key) except -1 nogil:
        cdef uint8_t* decoded = self.arena.take(end - start)
        key[0] = string_key(decoded, unescape(self.text + start, end - start, decoded, &self.ascii))
        return 0

    cdef bint is_leaf(self, const Member* member) noexcept nogil:
        return True

    cdef int list_trail(self) except -1 nogil:
        cdef Py_ssize_t index
        cdef Member* member
        for index in range(self.trail_length):
            member = (<Member**>self.trail.data)[index]
            if not member.listed and is_current(member) and self.is_leaf(member):
                member.listed = True
                with gil:
                    list_name(self, member)
        return 0

    cdef list names_in(self, data):
        self.names = []
        self.scan(bytes(data) + bytes(PADDING), 0, len(data), True)
        return list(dict.fromkeys(self.names))


cdef inline Key entry(Dictionary dictionary, Py_ssize_t id) noexcept nogil:
    return (<Key*>dictionary.entries.data)[id]


cdef int list_name(KeyedScanner scanner, const Member* member) except -1:
    cdef Key label
    parts = []
    while member.parent != NULL:
        label = entry(scanner.member_ids, member.id)
        parts.append((<const char*>bytes_of(&label))[ID_SIZE:length_of(label)])
        member = member.parent
    if member == scanner.root:
        scanner.names.append(b".".join(reversed(parts)).decode("utf-8", "surrogateescape"))
    return 0


cdef Member* new_member(KeyedScanner scanner, uint32_t id) except NULL nogil:
    reserve(&scanner.members, id + 1, sizeof(Member*))
    cdef Member* member = <Member*>memset(scanner.member_arena.take(sizeof(Member)), 0, sizeof(Member))
    member.id = id
    member.after.words[0] = member.inside.words[0] = 1  # under an empty mask, these never come true
    (<Member**>scanner.members.data)[id] = member
    return member


cdef Member* add_member(KeyedScanner scanner, Member* parent, size_t length) except NULL nogil:
    """The member for a new key, whose label is in scratch."""
    cdef uint32_t path = wanted_path(scanner, parent, length)
    cdef Member** holders = <Member**>scanner.holders.data
    if path == 0 and scanner.names is None and (
        scanner.member_ids.size >= MOST_MEMBERS or length > LONGEST_GUESS
    ):
        return scanner.stranger
    cdef Member* member = new_member(scanner, scanner.member_ids.size)
    scanner.member_ids.intern_one(bytes_key(<uint8_t*>scanner.scratch.data, ID_SIZE + length))
    member.parent, member.depth, member.path = parent, parent.depth + 1, path
    if path:
        member.rival, holders[path] = holders[path], member
    return member


cdef int64_t wanted_path(KeyedScanner scanner, const Member* parent, size_t length) except -1 nogil:
    """The id of the dotted path of the key in scratch, or 0. It is spelt out after the label."""
    if parent != scanner.root and parent.path == 0:
        return 0
    cdef Key above = entry(scanner.paths, parent.path)
    cdef size_t lead = 0 if parent == scanner.root else length_of(above) + 1
    reserve(&scanner.scratch, ID_SIZE + 2 * length + lead, 1)
    cdef uint8_t* name = <uint8_t*>scanner.scratch.data + ID_SIZE
    cdef uint8_t* path = name + length
    if lead:
        memcpy(path, bytes_of(&above), lead - 1)
        path[lead - 1] = c'.'
    memcpy(path + lead, name, length)
    cdef int64_t found = scanner.paths.find(bytes_key(path, lead + length))
    return max(found, 0)
