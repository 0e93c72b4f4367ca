from libc.stdint cimport uint32_t

from .counts cimport Counts
from .dictionary cimport Dictionary


# For each value of source that has a count, finds or makes its id in the other dictionary.
cdef int translate_values(Dictionary into, Dictionary source, Counts counts, uint32_t* ids) except -1 nogil
