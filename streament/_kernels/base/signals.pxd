from cpython.exc cimport PyErr_CheckSignals


cdef enum:
    VALUES_BETWEEN_SIGNALS = 1 << 20


cdef inline bint obey_ctrl_c(Py_ssize_t* unchecked, Py_ssize_t values) except -1 nogil:
    """Note some work done without the GIL, and now and then let the signal handlers run. Says if they did."""
    unchecked[0] += values
    if unchecked[0] < VALUES_BETWEEN_SIGNALS:
        return False
    unchecked[0] = 0
    with gil:
        PyErr_CheckSignals()
    return True
