"""The lock of an accumulator."""

import os
import sys
import threading
import time

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident


cdef extern from "Python.h":
    Py_ssize_t PyDict_GET_SIZE(object)

cdef double POLL_SECONDS = 0.001
cdef void* last_held = NULL
cdef unsigned long generation = 0
cdef set forking_threads = set()
cdef dict modules = sys.modules
cdef Py_ssize_t modules_seen = 0


cdef inline unsigned long this_thread() noexcept:
    return <unsigned long>PyThread_get_thread_ident()


cdef bint any_held(bint by_this_thread) noexcept:
    cdef void* lock = last_held
    while lock != NULL:
        if ((<Lock>lock).owner == this_thread()) == by_this_thread:
            return True
        lock = (<Lock>lock).held_before
    return False


cdef inline bint must_let_fork() except -1:
    # A thread that holds a lock goes on, since the fork is waiting for it to finish.
    return len(forking_threads) and this_thread() not in forking_threads and not any_held(True)


cdef int wait_for(Lock lock, bint in_turn) except -1:
    if lock.queue is None or lock.generation != generation:
        lock.queue, lock.generation = [], generation
    signal = threading.Lock()
    lock.queue.append(signal)
    try:
        while must_let_fork() or lock.depth or in_turn and lock.queue[0] is not signal:
            # The timeout covers a waiter that left without waking the next, and the end of a fork.
            signal.acquire(True, 10 * POLL_SECONDS)
    finally:
        lock.queue.remove(signal)
    return 0


cdef int go_first_at_fork() except -1:
    """The latest hook runs first. Ours must, or `logging` holds its lock while we wait for one who needs it.

    Importing `logging` here would be slow, and other modules have such hooks too.
    """
    global modules_seen
    modules_seen = len(modules)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before_fork)
    return 0


cdef inline int take(Lock lock, bint in_turn) except -1:
    global last_held
    cdef unsigned long thread = this_thread()
    if lock.depth and lock.owner == thread:
        lock.depth += 1
        return 0
    if PyDict_GET_SIZE(modules) != modules_seen:
        go_first_at_fork()
    if lock.depth or must_let_fork() or in_turn and lock.queue:
        wait_for(lock, in_turn and not len(forking_threads))
    lock.owner, lock.depth = thread, 1
    lock.held_before, last_held = last_held, <void*>lock
    return 0


cdef inline void unlist(Lock lock) noexcept:
    cdef void** link = &last_held
    while link[0] != <void*>lock:
        link = &(<Lock>link[0]).held_before
    link[0] = lock.held_before


@cython.final
cdef class Lock:
    def __dealloc__(self):
        if self.depth:
            unlist(self)

    cdef int enter(self) except -1:
        return take(self, False)

    cdef int leave(self) except -1:
        self.depth -= 1
        if self.depth == 0:
            unlist(self)
            if self.queue and self.queue[0].locked():
                self.queue[0].release()
        return 0

    def __enter__(self):
        take(self, True)

    def __exit__(self, kind, error, traceback):
        if not self.depth or self.owner != this_thread():
            raise RuntimeError("this thread does not hold the lock")
        self.leave()


def _before_fork():
    forking_threads.add(this_thread())
    while any_held(False):
        time.sleep(POLL_SECONDS)


def _after_fork_in_parent():
    forking_threads.discard(this_thread())


def _after_fork_in_child():
    global generation
    generation += 1
    forking_threads.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
