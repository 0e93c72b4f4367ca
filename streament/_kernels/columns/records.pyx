"""The fields of records: mappings, objects, named tuples and plain rows."""

from collections.abc import Mapping

import numpy as np

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject

from ...errors import ColumnError


cdef object ABSENT = object()


cdef object field_of(object record, object name, Py_ssize_t position):
    cdef PyObject* found
    if type(record) is dict:
        found = PyDict_GetItemWithError(record, name)
        if found != NULL:
            return <object>found
    elif is_row(record) or type(name) is int and isinstance(record, tuple):
        if type(name) is int:
            position = name
        if not -len(record) <= position < len(record):
            raise ColumnError(f"a row of {len(record)} values has no column {name!r}")
        return record[position]
    value = reach(record, name)
    if value is not ABSENT:
        return value
    if isinstance(record, Mapping):
        return None
    names = names_in(record)
    if not names:
        raise TypeError(
            f"a record must be a mapping, a tuple or an object with attributes, not {type(record).__name__}; "
            "pass columns as {name: values}, and one record to add()"
        )
    raise ColumnError(f"a record has no field {name!r}; it has {names}")


cdef inline bint is_row(object record) except -1:
    if type(record) is tuple or type(record) is list:
        return True
    return type(record) is not dict and isinstance(record, np.ndarray)


cdef int check_width(object record, tuple names) except -1:
    if is_row(record) and len(record) != len(names):
        for name in names:
            if type(name) is not int:
                raise ValueError(
                    f"a row has {len(record)} values for the columns {list(names)}; "
                    "give one value for each, or use dicts or named tuples"
                )
    return 0


cdef object member(object record, object name):
    if isinstance(record, dict):
        return record.get(name, ABSENT)
    if isinstance(record, tuple) and name in getattr(record, "_fields", ()):
        return getattr(record, name)
    if isinstance(record, Mapping):
        return record.get(name, ABSENT)
    if isinstance(record, np.void) or hasattr(type(record), "keys"):  # a database or DataFrame row
        return record[name] if name in names_in(record) else ABSENT
    if not isinstance(name, str) or isinstance(record, (str, bytes, int, float, tuple, list)):
        return ABSENT
    return getattr(record, name, ABSENT)


cdef object reach(object record, object name):
    """The member of that name or, failing that, the one that its dots lead to."""
    value = member(record, name)
    if value is not ABSENT or not isinstance(name, str):
        return value
    cdef Py_ssize_t dot = name.rfind(".")
    while dot > 0:
        inner = member(record, name[:dot])
        if inner is None:
            value = None
        elif inner is not ABSENT and (found := reach(inner, name[dot + 1:])) is not ABSENT:
            return found
        dot = name.rfind(".", 0, dot)
    return value


cdef list names_in(object record):
    if isinstance(record, np.void):
        return list(record.dtype.names or ())
    if hasattr(type(record), "keys"):
        return list(record.keys())
    for listing in "_fields", "__dict__", "__slots__":
        if hasattr(record, listing):
            return list(getattr(record, listing))
    return []


def gather_fields(records, tuple names, list columns, Py_ssize_t limit):
    """Append the fields of up to limit records to one list for each name, and return how many there were.

    Each record is read as it arrives, because an iterator may yield one object again and again.
    After an error, the lists may differ in length by one.
    """
    cdef Py_ssize_t position, count = 0
    for record in records:
        check_width(record, names)
        for position in range(len(names)):
            (<list?>columns[position]).append(field_of(record, names[position], position))
        count += 1
        if count == limit:
            break
    return count
