from .dictionary cimport Dictionary
from .keys cimport Key
from .tally cimport Tally


cdef Tally exact_part(Tally store, set sketched)
cdef int claim_joints(Tally store) except -1
cdef int note_kind(Dictionary examples, Key key, int spellings) except -1 nogil
cdef int note_kinds(Dictionary examples, Dictionary source) except -1
