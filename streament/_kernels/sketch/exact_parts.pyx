"""What is left of exact counts when some of their variables have become sketches."""

from ..values.dictionary cimport Dictionary
from ..stores.joint cimport JointCounts
from ..values.keys cimport (
    EMPTY_TEXT,
    INTEGER,
    FLOAT,
    SHORT_BYTES,
    UNSIGNED,
    Key,
    is_missing,
    is_text,
    scalar_key,
    tag_of,
)
from ..stores.exact cimport ExactStore


cdef enum:
    SAMPLED_VALUES = 2048


cdef ExactStore exact_part(ExactStore store, set sketched):
    """A store of the other variables that shares their dictionaries and counts, or None without any."""
    kept = [variable for variable in range(store.variable_count) if variable not in sketched]
    position_of = {column: position for position, column in enumerate(kept) if column < store.width}
    if not kept:
        return None
    joints = [tuple(map(position_of.get, store.joints[it - store.width])) for it in kept[len(position_of):]]
    cdef ExactStore part = ExactStore(len(position_of), tuple(joints), store.drop_missing)
    part.dictionaries = tuple([store.dictionaries[column] for column in position_of])
    part.counts = tuple([store.counts[variable] for variable in kept])
    part.integer_total, part.is_frugal = store.integer_total, True
    return part


cdef int claim_joints(ExactStore store) except -1:
    """Make the joints, which two stores may share, read their ids where this one puts them."""
    cdef JointCounts joint
    for joint, members in zip(store.counts[store.width:], store.joints):
        for member, position in enumerate(members):
            (<Py_ssize_t*>joint.members.data)[<Py_ssize_t>member] = position
    return 0


cdef int note_kind(Dictionary examples, Key key, int spellings) except -1 nogil:
    """A sketched column's dictionary holds a stand-in for text, for numbers and for the rest, if seen."""
    examples.spellings |= spellings
    if is_text(key):
        examples.intern_one(scalar_key(EMPTY_TEXT, 0))
    elif tag_of(key) in (INTEGER, FLOAT, UNSIGNED):
        examples.intern_one(scalar_key(INTEGER, 0))
    elif not is_missing(key):
        examples.intern_one(scalar_key(SHORT_BYTES, 0))
    return 0


cdef int note_kinds(Dictionary examples, Dictionary source) except -1:
    cdef Py_ssize_t id_
    for id_ in range(min(source.size, SAMPLED_VALUES)):
        note_kind(examples, (<Key*>source.entries.data)[id_], source.spellings)
    return 0
