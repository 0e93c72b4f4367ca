# The value that a record has for a column, or None. position is the name's place among all the names.
cdef object field_of(object record, object name, Py_ssize_t position)

# Refuses a plain tuple or list whose values cannot be paired off with these names.
cdef int check_width(object record, tuple names) except -1
