"""What a shuffle between processes needs: hashes that they agree on, and the entropy of what they report."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from .cells cimport Summary, integer_entropy
from ..values.dictionary cimport GROUP, Dictionary
from ..values.fingerprints cimport fingerprint_keys, followed_by
from ..values.keys cimport Key
from ..formulas.terms cimport add_product, fixed_log2

cnp.import_array()


def row_hashes(list dictionaries not None, list columns not None, uint64_t seed):
    """A 32-bit hash of each row, given for each column a dictionary and an array of ids in it."""
    cdef Py_ssize_t row, group, start, count = len(columns[0])
    cdef cnp.ndarray id_array, hash_array = np.full(count, seed, np.uint64)
    cdef uint64_t* hashes = <uint64_t*>cnp.PyArray_DATA(hash_array)
    cdef const uint32_t* ids
    cdef Dictionary dictionary
    cdef Key keys[GROUP]
    cdef uint64_t fingerprints[GROUP]
    for dictionary, column in zip(dictionaries, columns, strict=True):
        id_array = np.require(column, np.uint32, ("C", "A"))
        if id_array.size != count or id_array.max(initial=0) >= dictionary.size:
            raise ValueError("each row needs an id in each dictionary")
        ids, start = <uint32_t*>cnp.PyArray_DATA(id_array), 0
        with nogil:
            while start < count:
                group = min(GROUP, count - start)
                for row in range(group):
                    keys[row] = (<Key*>dictionary.entries.data)[ids[start + row]]
                if fingerprint_keys(keys, group, fingerprints):
                    # Values that hash differently in each process must all go the same way.
                    for row in range(group):
                        if fingerprint_keys(&keys[row], 1, &fingerprints[row]):
                            fingerprints[row] = 0
                for row in range(group):
                    hashes[start + row] = followed_by(hashes[start + row], fingerprints[row])
                start += group
    return (hash_array >> 32).astype(np.uint32)


def entropy_of_multiplicities(counts, multiplicities):
    """The entropy in bits where so many values have each count, to the last bit as a store would give it."""
    cdef Summary summary
    cdef int64_t count, multiplicity
    memset(&summary, 0, sizeof(summary))
    for count, multiplicity in zip(counts, multiplicities, strict=True):
        summary.distinct += multiplicity
        summary.total += count * multiplicity
        add_product(&summary.terms, count * multiplicity, fixed_log2(count))
    return integer_entropy(&summary)
