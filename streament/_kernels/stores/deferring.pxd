from .exact cimport ExactStore


# A variable's true counts are its cells plus its backlog. Code that reads cells calls catch_up() first.
cdef class Deferring(ExactStore):
    cdef tuple deferrals  # for each variable; None until one has a backlog
    cdef bint defers  # until it has caught up once: whoever reads values is likely to read them again

    # The rows and counted values that wait in backlogs.
    cdef Py_ssize_t waiting(self) noexcept nogil
