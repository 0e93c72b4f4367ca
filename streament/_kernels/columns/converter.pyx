"""Applies a pure function to values: the one way that convert= and predicates are called."""

from enum import Enum

import numpy as np

from ..values.dictionary cimport Dictionary
from ..values.keys cimport Key, is_missing
from ..values.objects cimport key_from_object, object_from_key
from .column cimport Column, KeyColumn

from .column import CodedColumn
from .objects import ObjectColumn


cdef size_t CACHE_BYTES = 16 << 20
cdef Py_ssize_t MOST_REMEMBERED = 1024
cdef frozenset PLAIN_TYPES = frozenset([str, int, float, bool, bytes])


cdef class Converter:
    """A function behind a bounded cache. A missing value stays missing.

    The function sees each value as its container holds it, and NumPy scalars as their Python values. So a
    result is reused only where equal values cannot be told apart: not for 1 and True, nor for one instant
    in two zones. Any thread may call it on a value, and one at a time may `apply` it to columns.
    """

    cdef readonly object function
    cdef object name
    cdef dict remembered  # by type and value
    cdef Dictionary inputs
    cdef KeyColumn outputs  # by id in inputs
    cdef object input_kind  # of the columns that the inputs came from

    def __cinit__(self, function, name):
        self.function, self.name, self.remembered = function, name, {}

    def __call__(self, value):
        cdef Key key
        cdef int spellings = 0
        cdef list keep_alive = []
        key_from_object(value, &key, &spellings, keep_alive)
        if is_missing(key):
            return None
        if type(value) not in PLAIN_TYPES and not isinstance(value, (np.generic, Enum)):
            return self.call(value)
        identity = value if type(value) is str else (type(value), value)
        result = self.remembered.get(identity, self)
        if result is self:
            if len(self.remembered) >= MOST_REMEMBERED:
                self.remembered.clear()
            result = self.call(value if isinstance(value, Enum) else object_from_key(&key, spellings))
            self.remembered[identity] = result
        return result

    cdef object call(self, value):
        try:
            return self.function(value)
        except Exception as error:
            error.add_note(f"while converting {value!r:.80} in column {self.name!r}")
            raise

    def apply(self, Column column not None):
        if isinstance(column, ObjectColumn):
            kind = column.only_type()
            if kind not in PLAIN_TYPES:
                return ObjectColumn(map(self, column.tolist()))
        else:
            kind = column.spellings, column.box
        if kind != self.input_kind or self.inputs.nbytes + self.outputs.nbytes > CACHE_BYTES:
            self.inputs, self.outputs = Dictionary(), KeyColumn(ObjectColumn([None]))
        self.input_kind = None  # until inputs and outputs are in step again
        codes = column.encode(self.inputs)
        if self.inputs.size > len(self.outputs):
            unseen = KeyColumn.of_dictionary(self.inputs, len(self.outputs)).tolist()
            if column.box is not None:
                unseen = list(map(column.box, unseen))
            self.outputs.extend(ObjectColumn([self.call(value) for value in unseen]))
        self.input_kind = kind
        return CodedColumn(codes, self.outputs)
