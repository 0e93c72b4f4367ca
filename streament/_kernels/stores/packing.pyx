"""Values and counts to the flat arrays of a saved state, and back. docs/state.md describes the arrays."""

import os

import numpy as np

from ...errors import DataError

cimport numpy as cnp
from libc.stdint cimport INT64_MIN, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .cells cimport CellCounts, Weights
from ..values.dictionary cimport GROUP, Dictionary
from .joint cimport JointCounts, member_at
from ..values.keys cimport (
    AS_BOOL,
    AS_FLOAT,
    DATE,
    DURATION,
    EMPTY_TEXT,
    INLINE,
    INTEGER,
    LONG_BYTES,
    LONG_TEXT,
    NAIVE_TIME,
    OBJECT,
    FLOAT,
    SHORT_BYTES,
    UNSIGNED,
    UTC_TIME,
    Key,
    bytes_key,
    bytes_of,
    hash_key,
    is_indirect,
    length_of,
    float_key,
    scalar_key,
    tag_of,
    text_key,
    unsigned_key,
)
from ..base.memory cimport reserve
from ..values.objects cimport key_from_identity, key_from_object
from ..base.signals cimport obey_ctrl_c
from .exact cimport ExactStore
from ..formulas.terms cimport Compensated

cnp.import_array()


# These numbers are in users' files. Tags may change; kinds may only be added.
cdef enum Kind:
    NO_KIND = 0
    TEXT_KIND = 1
    BYTES_KIND = 2
    OBJECT_KIND = 3
    INTEGER_KIND = 4
    UNSIGNED_KIND = 5
    FLOAT_KIND = 6
    DATE_KIND = 7
    NAIVE_KIND = 8  # from here on in pairs: microseconds, then nanoseconds
    UTC_KIND = 10
    DURATION_KIND = 12

cdef uint8_t kind_of_tag[256]
cdef uint8_t tag_of_kind[256]  # 0 unless the number is the whole value


cdef int fill_tables() except -1:
    scalars = {INTEGER_KIND: INTEGER, UNSIGNED_KIND: UNSIGNED, FLOAT_KIND: FLOAT, DATE_KIND: DATE}
    for kind, tag in (NAIVE_KIND, NAIVE_TIME), (UTC_KIND, UTC_TIME), (DURATION_KIND, DURATION):
        scalars |= {kind: tag, kind + 1: tag + 1}
    for kind, tag in scalars.items():
        kind_of_tag[tag], tag_of_kind[kind] = kind, tag
    for length in range(INLINE + 1):
        kind_of_tag[length or EMPTY_TEXT], kind_of_tag[SHORT_BYTES + length] = TEXT_KIND, BYTES_KIND
    kind_of_tag[<int>LONG_TEXT], kind_of_tag[<int>LONG_BYTES] = TEXT_KIND, BYTES_KIND
    kind_of_tag[<int>OBJECT] = OBJECT_KIND
    return 0


fill_tables()


cdef inline int64_t number_of(Key key, int kind) noexcept nogil:
    if kind <= BYTES_KIND:
        return length_of(key)
    return 0 if kind == OBJECT_KIND else key.low


def pack_values(Dictionary dictionary not None, ids=None):
    """The kinds, numbers, text and objects of the values with these ids, or of all but the missing one."""
    cdef cnp.ndarray chosen = None if ids is None else np.require(ids, np.uint32, ("C", "A"))
    if ids is not None and chosen.max(initial=0) >= dictionary.size:
        raise IndexError("an id is not one of the dictionary's values")
    cdef const uint32_t* at = NULL if ids is None else <uint32_t*>cnp.PyArray_DATA(chosen)
    cdef Py_ssize_t row, count = dictionary.size - 1 if ids is None else chosen.size
    cdef const Key* entries = <Key*>dictionary.entries.data
    cdef cnp.ndarray kinds = np.empty(count, np.uint8)
    cdef uint8_t* kind = <uint8_t*>cnp.PyArray_DATA(kinds)
    cdef const Key* key
    cdef int64_t number
    cdef uint64_t magnitudes = 0, text_size = 0, kinds_seen = 0
    with nogil:
        for row in range(count):
            key = entries + (at[row] if at else row + 1)
            kind[row] = kind_of_tag[tag_of(key[0])]
            number = number_of(key[0], kind[row])
            magnitudes |= number ^ (number >> 63)
            text_size += number if kind[row] <= BYTES_KIND else 0
            kinds_seen |= 1 << kind[row]
    if kinds_seen & 1 << NO_KIND:
        raise NotImplementedError("a tag has no saved form")

    cdef size_t width = 8 if magnitudes >> 31 else 4 if magnitudes >> 15 else 2 if magnitudes >> 7 else 1
    # Each write is whole words, of which the next write keeps only what it needs.
    cdef cnp.ndarray numbers = np.empty(count + 8, f"<i{width}"), text = np.empty(text_size + 16, np.uint8)
    cdef uint8_t* next_number = <uint8_t*>cnp.PyArray_DATA(numbers)
    cdef uint8_t* next_text = <uint8_t*>cnp.PyArray_DATA(text)
    with nogil:
        for row in range(count):
            key = entries + (at[row] if at else row + 1)
            number = number_of(key[0], kind[row])
            memcpy(next_number + row * width, &number, 8)
            if kind[row] <= BYTES_KIND:
                if is_indirect(key[0]):
                    memcpy(next_text, bytes_of(key), number)
                else:
                    memcpy(next_text, key, sizeof(Key))
                next_text += number
    cdef list objects = []
    for row in range(count if kinds_seen & 1 << OBJECT_KIND else 0):
        if kind[row] == OBJECT_KIND:
            objects.append(<object><void*><size_t>entries[at[row] if at else row + 1].low)
    if kinds_seen & (kinds_seen - 1) == 0:
        kinds = kinds[:1].copy()
    return kinds, numbers[:count], text[:text_size], objects


cdef int refuse(const char* fault) except -1 with gil:
    raise DataError(fault.decode())


cdef inline bint is_canonical(Key key, int kind, int spellings) noexcept nogil:
    """Whether a number is the form that its value takes, so that no value can be here in two forms."""
    cdef int64_t number = key.low
    cdef double floating
    if kind == INTEGER_KIND:
        if spellings == AS_FLOAT:
            return float_key(<double>number).low == key.low
        return spellings != AS_BOOL or key.low <= 1
    if kind == UNSIGNED_KIND:
        return tag_of(unsigned_key(key.low)) == UNSIGNED
    if kind == FLOAT_KIND:
        memcpy(&floating, &number, 8)
        return tag_of(float_key(floating)) == FLOAT
    return number != INT64_MIN and (kind == DATE_KIND or kind % 2 == 0 or number % 1000 != 0)


cdef inline void widen(cnp.ndarray array, Py_ssize_t start, Py_ssize_t count, int64_t* wide) noexcept nogil:
    """Read signed integers of any width. Doubles come through as their bits."""
    cdef void* data = cnp.PyArray_DATA(array)
    cdef Py_ssize_t row, width = cnp.PyArray_ITEMSIZE(array)
    if width == 1:
        for row in range(count):
            wide[row] = (<cnp.int8_t*>data)[start + row]
    elif width == 2:
        for row in range(count):
            wide[row] = (<cnp.int16_t*>data)[start + row]
    elif width == 4:
        for row in range(count):
            wide[row] = (<cnp.int32_t*>data)[start + row]
    else:
        memcpy(wide, <int64_t*>data + start, 8 * count)


cdef cnp.ndarray checked(cnp.ndarray array, str kind, Py_ssize_t length):
    if array.dtype.kind != kind or array.ndim != 1 or len(array) != length:
        raise DataError("an array has the wrong type or length")
    return np.require(array, np.float64 if kind == "f" else array.dtype.newbyteorder("="), ("C", "A"))


cdef int key_of_next(objects, Key* key, list keep_alive) except -1 with gil:
    cdef int spellings = 0
    value = next(objects, None)
    keep_alive.append(value)
    if isinstance(value, (tuple, frozenset)):  # as it is: a version 1 state may hold (nan, 1) twice
        return key_from_identity(value, key)
    return key_from_object(value, key, &spellings, keep_alive)


cdef bint has_repeats(Dictionary dictionary, Py_ssize_t first) except -1:
    """Whether two entries from `first` on are equal. Sorting hashes is far quicker than indexing."""
    cdef Py_ssize_t row, count = dictionary.size - first
    cdef const Key* keys = <Key*>dictionary.entries.data + first
    cdef cnp.ndarray hash_array = np.empty(count, np.uint64)
    cdef uint64_t* hashes = <uint64_t*>cnp.PyArray_DATA(hash_array)
    cdef uint64_t seed_a = int.from_bytes(os.urandom(8)), seed_b = int.from_bytes(os.urandom(8))
    with nogil:
        for row in range(count):
            hashes[row] = hash_key(keys[row], seed_a, seed_b)
    hash_array.sort()
    if not (hash_array[1:] == hash_array[:-1]).any():
        return False
    cdef Dictionary distinct = Dictionary()
    with nogil:
        distinct.intern(keys, count, <uint32_t*>hashes)
    return distinct.size != count + 1


def unpack_values(Dictionary dictionary not None, kinds, numbers, text, list objects, bint repeats=False):
    """Give the values the dictionary's next ids, trusting nothing. Its spellings must be set.

    With `repeats`, values may be there already, and the ids are returned.
    """
    cdef Py_ssize_t row, group, start = 0, unchecked = 0, count = len(numbers), first = dictionary.size
    if len(kinds) == 1:
        kinds = np.full(count, kinds[0])
    cdef cnp.ndarray kind_array = checked(kinds, "u", count), text_array = checked(text, "u", len(text))
    cdef cnp.ndarray number_array = checked(numbers, "i", count)
    if kind_array.itemsize != 1 or text_array.itemsize != 1:
        raise DataError("an array has the wrong type")
    cdef const uint8_t* kind = <uint8_t*>cnp.PyArray_DATA(kind_array)
    cdef const uint8_t* next_text = <uint8_t*>cnp.PyArray_DATA(text_array)
    cdef uint64_t text_left = len(text_array)
    cdef Py_ssize_t objects_left = len(objects)
    cdef int64_t wide[GROUP]
    cdef Key keys[GROUP]
    cdef cnp.ndarray id_array = np.empty(count if repeats else GROUP, np.uint32)
    cdef uint32_t* ids = <uint32_t*>cnp.PyArray_DATA(id_array)
    cdef list keep_alive = []
    remaining = iter(objects)
    with nogil:
        dictionary.index()
        reserve(&dictionary.entries, first + count, sizeof(Key))
        while start < count:
            group = min(GROUP, count - start)
            widen(number_array, start, group, wide)
            for row in range(group):
                if tag_of_kind[kind[row]]:
                    keys[row] = scalar_key(tag_of_kind[kind[row]], wide[row])
                    if not is_canonical(keys[row], kind[row], dictionary.spellings):
                        refuse("a number does not fit its kind")
                elif kind[row] == OBJECT_KIND:
                    objects_left -= 1
                    key_of_next(remaining, &keys[row], keep_alive)
                elif kind[row] == TEXT_KIND or kind[row] == BYTES_KIND:
                    if <uint64_t>wide[row] > text_left:
                        refuse("a value runs past the end of the text")
                    if kind[row] == TEXT_KIND:
                        keys[row] = text_key(next_text, wide[row])
                    else:
                        keys[row] = bytes_key(next_text, wide[row])
                    next_text, text_left = next_text + wide[row], text_left - wide[row]
                else:
                    refuse("a value is of no known kind")
            if repeats:
                dictionary.intern(keys, group, ids + start)
            else:
                dictionary.intern_distinct(keys, group, ids)
            start, kind = start + group, kind + group
            obey_ctrl_c(&unchecked, group)
    if not repeats and (dictionary.size != first + count or has_repeats(dictionary, first)):
        raise DataError("a value is absent or listed twice")
    if text_left or objects_left:
        raise DataError("there is text or an object that belongs to no value")
    return id_array if repeats else None


def stored_counts(ExactStore store not None, Py_ssize_t variable):
    """A variable's cells as they are stored, without a copy: good only until the store next changes."""
    store.check_variable(variable)
    cdef CellCounts counts = store.counts[variable]
    cdef cnp.npy_intp size = counts.size
    return cnp.PyArray_SimpleNewFromData(
        1, &size, cnp.NPY_FLOAT64 if store.is_float else cnp.NPY_INT64, counts.cells.data
    )


def joint_ids(ExactStore store not None, Py_ssize_t variable, cells):
    """For each of a joint's columns, the ids in these cells, which come from stored_counts()."""
    return (<JointCounts?>store.counts[variable]).ids_of(np.require(cells, np.uint32, ("C", "A")))


def float_total(ExactStore store not None):
    return store.float_total.rounded, store.float_total.error


def restore_total(ExactStore store not None, total):
    """Give an empty store its total: a whole number, or the pair from float_total()."""
    if isinstance(total, int):
        store.integer_total = total
    else:
        store.make_float()
        store.float_total = Compensated(total[0], total[1])


cdef inline void add_group(
    CellCounts into, const uint32_t* cells, cnp.ndarray counts, Py_ssize_t start, Py_ssize_t group
) noexcept nogil:
    cdef int64_t wide[GROUP]
    if into.is_float:
        into.add(cells, group, Weights(NULL, <double*>cnp.PyArray_DATA(counts) + start), 1)
    else:
        widen(counts, start, group, wide)
        into.add(cells, group, Weights(&wide[0], NULL), 1)


def restore_column(ExactStore store not None, Py_ssize_t column, counts):
    """Give each id in a column's dictionary its count."""
    cdef Py_ssize_t row, group, start = 0, size = (<Dictionary>store.dictionaries[column]).size
    cdef cnp.ndarray given = checked(counts, "f" if store.is_float else "i", size)
    cdef CellCounts into = store.counts[column]
    cdef uint32_t cells[GROUP]
    with nogil:
        into.grow(size)
        while start < size:
            group = min(GROUP, size - start)
            for row in range(group):
                cells[row] = start + row
            add_group(into, cells, given, start, group)
            start += group


def restore_joint(ExactStore store not None, Py_ssize_t variable, ids, counts):
    """Count a joint's rows, given an array of ids for each of its columns."""
    cdef JointCounts joint = store.counts[variable]
    cdef Py_ssize_t member, column, group, start = 0, unchecked = 0, count = len(counts)
    cdef cnp.ndarray given = checked(counts, "f" if store.is_float else "i", count)
    sizes = [store.dictionaries[column].size for column in store.joints[variable - store.width]]
    for run, size in zip(ids, sizes, strict=True):
        if not 0 <= checked(run, "i", count).min(initial=0) <= run.max(initial=0) < size:
            raise DataError("an id belongs to no value")
    cdef cnp.ndarray table = np.array(ids, np.uint32), scratch = np.empty((store.width, GROUP), np.uint32)
    cdef uint32_t* by_column = <uint32_t*>cnp.PyArray_DATA(scratch)
    cdef uint32_t cells[GROUP]
    joint.fit(sizes[0], sizes[1], 4 * count)  # a grid of that size is still smaller than a dictionary
    with nogil:
        while start < count:
            group = min(GROUP, count - start)
            for member in range(joint.arity):
                column = member_at(joint, member)
                memcpy(by_column + column * GROUP, cnp.PyArray_GETPTR2(table, member, start), 4 * group)
            joint.locate(by_column, GROUP, group, cells)
            add_group(joint, cells, given, start, group)
            obey_ctrl_c(&unchecked, group)
            start += group
    if np.count_nonzero(stored_counts(store, variable)) != count:
        raise DataError("a joint lists a row twice")
