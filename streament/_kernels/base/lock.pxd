cimport cython


# A reentrant lock that costs a few instructions when free, because the GIL protects its fields.
# fork() waits until no other thread holds one, so a child never inherits a half-made change.
@cython.final
cdef class Lock:
    cdef unsigned long owner
    cdef Py_ssize_t depth
    cdef list queue  # a threading.Lock for each waiting thread
    cdef unsigned long generation  # of the process that the queue belongs to
    cdef void* held_before  # the list of all held locks

    # For a moment's work. It may pass the queue, or busy threads would take turns on every event.
    cdef int enter(self) except -1
    cdef int leave(self) except -1
