from libc.stdint cimport uint32_t

from .cells cimport CellCounts
from ..values.dictionary cimport Dictionary


# For each value of source that has a count, finds or makes its id in the other dictionary.
cdef int translate_values(
    Dictionary into, Dictionary source, CellCounts counts, uint32_t* ids
) except -1 nogil
