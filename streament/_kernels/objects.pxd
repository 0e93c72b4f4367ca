from .keys cimport Key


# Writes the key of a Python value, and adds the Spelling of a number to spellings.
# The key may point into the value, or into a stand-in that is appended to keep_alive.
cdef int key_from_object(object value, Key* key, int* spellings, list keep_alive) except -1

cdef object object_from_key(const Key* key, int spellings)
