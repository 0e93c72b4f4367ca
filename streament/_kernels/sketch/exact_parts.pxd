from ..values.dictionary cimport Dictionary
from ..values.keys cimport Key
from ..stores.exact cimport ExactStore


cdef ExactStore exact_part(ExactStore store, set sketched)
cdef int claim_joints(ExactStore store) except -1
cdef int note_kind(Dictionary examples, Key key, int spellings) except -1 nogil
cdef int note_kinds(Dictionary examples, Dictionary source) except -1
