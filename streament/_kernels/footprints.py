"""The memory behind a value that is kept as a Python object."""

import sys


def object_bytes(value: object) -> int:
    """Its size with its items', but without what other kinds of object refer to."""
    size = sys.getsizeof(value)
    return size + sum(map(object_bytes, value)) if isinstance(value, tuple | frozenset) else size
