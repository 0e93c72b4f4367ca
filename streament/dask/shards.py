"""Counts that can be cut up by a hash of their values, sent between workers, and added up again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import KeyColumn
from .._kernels.stores import packing
from .._kernels.stores.sharding import row_hashes
from .._kernels.values.dictionary import Dictionary
from ..counts.counts import Counts
from ..counts.distribution import Ids, joint_codes
from ..counts.variables import as_names
from ..state.snapshot import narrowed

# About what a row and each of its values take while shards are added up.
_ROW_BYTES, _VALUE_BYTES = 48, 64


class _PackedColumn(NamedTuple):
    values: tuple[Any, ...]  # of the rows where it is present
    present: NDArray[np.bool_] | None  # None if it is in all
    spellings: int


class _PackedRows(NamedTuple):
    columns: list[_PackedColumn]
    counts: NDArray[Any]
    ranks: NDArray[np.int64]


class Shard:
    """Some rows of each variable, as flat arrays. `weight` is the memory that working on them takes."""

    def __init__(self, variables: list[_PackedRows]) -> None:
        self.variables = variables
        self.weight = self._nbytes = 0
        for rows in variables:
            packed = sum(array.nbytes for column in rows.columns for array in column.values[:3])
            self._nbytes += packed + rows.counts.nbytes + rows.ranks.nbytes
            self.weight += 2 * packed + len(rows.counts) * (_ROW_BYTES + _VALUE_BYTES * len(rows.columns))

    def __sizeof__(self) -> int:  # by which a worker decides what to spill
        return self._nbytes


class Result(NamedTuple):
    """All that a summary needs of one variable in a shard that holds the whole count of its values."""

    missing: int
    counts: NDArray[np.int64]  # each count that occurs,
    multiplicities: NDArray[np.int64]  # and how many values have it
    top_rank: int
    top: Any


class Table(NamedTuple):
    """One variable's distinct rows. Of equally common ones, that of the lowest rank was seen first."""

    dictionaries: list[Dictionary]
    ids: list[Ids]
    counts: NDArray[np.int64]
    ranks: NDArray[np.int64]

    def hashes(self, seed: int) -> NDArray[np.uint32]:
        return row_hashes(self.dictionaries, self.ids, seed)

    def pack(self, rows: NDArray[Any]) -> _PackedRows:
        columns = []
        for dictionary, all_ids in zip(self.dictionaries, self.ids, strict=True):
            ids = all_ids[rows]
            present = None if ids.all() else ids != 0
            values = packing.pack_values(dictionary, ids if present is None else ids[present])
            columns.append(_PackedColumn(values, present, dictionary.spellings))
        return _PackedRows(columns, narrowed(self.counts[rows]), self.ranks[rows])

    def result(self, drop_missing: bool) -> Result:
        complete = np.logical_and.reduce(self.ids)
        used = np.flatnonzero(complete) if drop_missing else np.arange(len(self.counts))
        counts, multiplicities = np.unique(self.counts[used], return_counts=True)
        top_rank, top = 0, None
        if len(used):
            heaviest = used[self.counts[used] == counts[-1]]
            row = heaviest[self.ranks[heaviest].argmin()]
            parts = [
                KeyColumn.of_dictionary(dictionary, ids[row], ids[row] + 1).tolist()[0]
                for dictionary, ids in zip(self.dictionaries, self.ids, strict=True)
            ]
            top_rank, top = int(self.ranks[row]), tuple(parts) if parts[1:] else parts[0]
        return Result(int(self.counts[~complete].sum()), counts, multiplicities, top_rank, top)


def tables_of(counted: Counts, first_rank: int) -> list[Table]:
    """A table for each declared variable. The counts must not change while they are in use."""
    store, variables, tables = counted.store, counted.variables, []
    for names in map(as_names, variables.declared):
        variable, places = variables.find(names)
        ids, counts = store.table(variable)
        dictionaries = [store.dictionaries[variables.position_of[name]] for name in names]
        ranks = ids[places[0]].astype(np.int64)
        ranks[ranks != 0] += first_rank  # the missing value wins a tie, as in a profile
        tables.append(Table(dictionaries, [ids[place] for place in places], counts, ranks))
    return tables


def added(shards: Sequence[Shard], variable: int) -> Table:
    """The sum of one variable's rows. Values are compared, never just their hashes."""
    pieces = [shard.variables[variable] for shard in shards]
    dictionaries = [Dictionary() for _ in pieces[0].columns]
    ids = [
        np.concatenate([_unpack(dictionary, piece.columns[column]) for piece in pieces])
        for column, dictionary in enumerate(dictionaries)
    ]
    codes, bound = joint_codes(ids, dictionaries[0].size)
    counts, ranks = np.zeros(bound, np.int64), np.full(bound, np.iinfo(np.int64).max)
    np.add.at(counts, codes, np.concatenate([piece.counts for piece in pieces], dtype=np.int64))
    np.minimum.at(ranks, codes, np.concatenate([piece.ranks for piece in pieces]))
    present = np.flatnonzero(counts)
    if len(ids) == 1:
        return Table(dictionaries, [present.astype(np.uint32)], counts[present], ranks[present])
    example = np.empty(bound, np.intp)
    example[codes] = np.arange(len(codes))
    return Table(dictionaries, [run[example[present]] for run in ids], counts[present], ranks[present])


def _unpack(dictionary: Dictionary, column: _PackedColumn) -> Ids:
    dictionary.spellings |= column.spellings
    kinds, numbers, text, objects = column.values
    found: Ids = packing.unpack_values(dictionary, kinds, numbers, text, objects, repeats=True)
    if column.present is None:
        return found
    ids = np.zeros(len(column.present), np.uint32)
    ids[column.present] = found
    return ids


def split(shards: Sequence[Shard], ways: int, seed: int) -> list[Shard]:
    """The sum of the shards, cut by hash. A value goes the same way in every process."""
    pieces: list[list[_PackedRows]] = [[] for _ in range(ways)]
    for variable in range(len(shards[0].variables)):
        table = added(shards, variable)
        way_of_row = (table.hashes(seed) % np.uint32(ways)).astype(np.uint8)
        for way, piece in enumerate(pieces):
            piece.append(table.pack(np.flatnonzero(way_of_row == way)))
    return list(map(Shard, pieces))
