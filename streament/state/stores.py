"""The saved form of each kind of store."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import CodedColumn, KeyColumn
from .._kernels.columns.objects import ObjectColumn
from .._kernels.stores import packing
from .._kernels.stores.decay import Decay
from .._kernels.stores.exact import ExactStore
from .._kernels.stores.forgetting import Clock, Forgetting
from .._kernels.stores.window import Window
from .._kernels.values.dictionary import Dictionary
from .._kernels.values.keys import Spelling
from .snapshot import Metadata, Snapshot, field, integer_field, list_field, narrowed, require

_SPELLINGS = {"int": Spelling.AS_INT, "float": Spelling.AS_FLOAT, "bool": Spelling.AS_BOOL}
_CLOCKS = {"unset": Clock.UNSET, "events": Clock.EVENT_TIMES, "wall": Clock.WALL}
_LARGEST_FLOAT = 1e303
# Real counts are plain running sums, and decay drops the faintest, so their sums agree only roughly.
_ROUNDING, _FADED = 1e-5, 1e-270


def pack_values(
    snapshot: Snapshot, name: str, dictionary: Dictionary, ids: NDArray[Any] | None = None
) -> Metadata:
    """Save the values with these ids, or all but the missing one. They come back as ids 1, 2, ..."""
    kinds, numbers, text, objects = packing.pack_values(dictionary, ids)
    snapshot.arrays |= {f"{name}/kinds": kinds, f"{name}/numbers": numbers, f"{name}/text": text}
    spellings = [word for word, bit in _SPELLINGS.items() if dictionary.spellings & bit]
    return {"spellings": spellings, "objects": snapshot.encode(objects)}


def unpack_values(snapshot: Snapshot, name: str, dictionary: Dictionary, metadata: Metadata) -> None:
    spellings = set(list_field(metadata, "spellings", str))
    require(spellings <= _SPELLINGS.keys(), "a spelling is unknown")
    dictionary.spellings = sum(_SPELLINGS[word] for word in spellings)
    packing.unpack_values(
        dictionary,
        snapshot.take(f"{name}/kinds", "u"),
        snapshot.take(f"{name}/numbers"),
        snapshot.take(f"{name}/text", "u"),
        snapshot.decode(field(metadata, "objects", list)),
    )


class _Kept(NamedTuple):
    """What is saved of a column: the missing value, and the others that have a count."""

    metadata: Metadata
    counts: NDArray[Any]  # may be the store's own memory
    new_ids: NDArray[Any] | None  # None if no value was left out

    def renumbered(self, ids: NDArray[Any]) -> NDArray[Any]:
        return ids if self.new_ids is None else self.new_ids[ids]


def _pack_columns(snapshot: Snapshot, store: ExactStore) -> list[_Kept]:
    store.catch_up()
    columns = []
    for column, dictionary in enumerate(store.dictionaries):
        counts = packing.stored_counts(store, column)
        ids = new_ids = None
        if len(counts) != dictionary.size or np.count_nonzero(counts[1:]) != len(counts) - 1:
            counts = counts if len(counts) else np.zeros(1, counts.dtype)
            ids = np.flatnonzero(counts[1:]) + 1
            new_ids = np.zeros(len(counts), np.uint32)
            new_ids[ids] = np.arange(1, len(ids) + 1)
            counts = np.concatenate([counts[:1], counts[ids]])
        columns.append(_Kept(pack_values(snapshot, f"columns/{column}", dictionary, ids), counts, new_ids))
    return columns


def _unpack_columns(snapshot: Snapshot, store: ExactStore, metadata: Metadata) -> None:
    columns = list_field(metadata, "columns", dict)
    require(len(columns) == store.width, "it has the values of too few or too many columns")
    for column, dictionary in enumerate(store.dictionaries):
        unpack_values(snapshot, f"columns/{column}", dictionary, columns[column])


def pack_counts(snapshot: Snapshot, store: ExactStore) -> Metadata:
    columns = _pack_columns(snapshot, store)
    for column, kept in enumerate(columns):
        snapshot.put_counts(f"columns/{column}/counts", kept.counts)
    for joint, members in enumerate(store.joints):
        counts = packing.stored_counts(store, store.width + joint)
        cells = np.flatnonzero(counts)
        ids = packing.joint_ids(store, store.width + joint, cells)
        runs = [columns[member].renumbered(run) for member, run in zip(members, ids, strict=True)]
        snapshot.arrays[f"joints/{joint}/ids"] = narrowed(np.concatenate(runs))
        snapshot.put_counts(f"joints/{joint}/counts", counts[cells])
    total = list(packing.float_total(store)) if store.is_float else store.total()
    return {"total": total, "columns": [kept.metadata for kept in columns]}


def unpack_counts(snapshot: Snapshot, store: ExactStore, metadata: Metadata) -> None:
    total = _unpack_total(store, metadata)
    _unpack_columns(snapshot, store, metadata)
    for column in range(store.width):
        counts = take_counts_of_total(snapshot, f"columns/{column}/counts", total, may_be_zero=1)
        packing.restore_column(store, column, counts)
    for joint, members in enumerate(store.joints):
        counts = take_counts_of_total(snapshot, f"joints/{joint}/counts", total)
        ids = snapshot.take(f"joints/{joint}/ids")
        require(len(ids) == len(members) * len(counts), "a joint has too few or too many ids")
        runs = list(ids.reshape(len(members), len(counts)))
        packing.restore_joint(store, store.width + joint, runs, counts)
        counts = counts if store.is_float else counts.astype(np.int64)
        for member, run in zip(members, runs, strict=True):
            difference = packing.stored_counts(store, member).copy()
            np.subtract.at(difference, run, counts)
            require(np.abs(difference).max() <= _tolerance(total), "a joint disagrees with its columns")


def take_out(store: ExactStore, columns: list[list[Any]]) -> int:
    """Lower the stored counts by those of these rows that they have. The store is then only fit to pack."""
    store.catch_up()
    ids = [ObjectColumn(values).encode(it) for values, it in zip(columns, store.dictionaries, strict=True)]
    cells = list(ids)
    counts = [packing.stored_counts(store, variable) for variable in range(store.variable_count)]
    for variable, members in enumerate(store.joints, store.width):
        occupied = np.flatnonzero(counts[variable])
        runs, keys = (
            packing.joint_ids(store, variable, occupied),
            [ids[member].tolist() for member in members],
        )
        near = np.logical_and.reduce([np.isin(run, key) for run, key in zip(runs, keys, strict=True)])
        cell_of = dict(
            zip(zip(*(run[near].tolist() for run in runs), strict=True), occupied[near], strict=True)
        )
        cells.append(np.array([cell_of.get(key, len(counts[variable])) for key in zip(*keys, strict=True)]))
    taken = 0
    for row in zip(*cells, strict=True):
        if all(cell < len(own) and own[cell] for own, cell in zip(counts, row, strict=True)):
            taken += 1
            for own, cell in zip(counts, row, strict=True):
                own[cell] -= 1
    packing.restore_total(store, int(store.total()) - taken)
    return taken


def _unpack_total(store: ExactStore, metadata: Metadata) -> float:
    if not store.is_float and type(metadata.get("total")) is int:
        packing.restore_total(store, total := integer_field(metadata, "total", 0))
        return total
    parts = list_field(metadata, "total", float)
    require(
        len(parts) == 2 and 0 <= parts[0] < _LARGEST_FLOAT and abs(parts[1]) <= parts[0] * _ROUNDING,
        '"total" is out of range',
    )
    packing.restore_total(store, parts)
    return math.fsum(parts)


def _tolerance(total: float) -> float:
    return total * _ROUNDING + _FADED if isinstance(total, float) else 0


def take_counts_of_total(snapshot: Snapshot, name: str, total: float, may_be_zero: int = 0) -> NDArray[Any]:
    """Counts that add up to the total, and are above 0 but for the first `may_be_zero`."""
    counts = snapshot.take_counts(name, is_float=isinstance(total, float))
    positive = counts[may_be_zero:].min(initial=1) > 0 and counts[:may_be_zero].min(initial=0) >= 0
    require(positive, f"{name} holds a count that is not above 0")
    with np.errstate(over="ignore"):
        wraps = counts.dtype.kind == "i" and counts.itemsize == 8 and counts.sum(dtype=float) > 1.5 * 2**63
        agrees = not wraps and abs(counts.sum().item() - total) <= _tolerance(total)
    require(agrees, f"{name} does not add up to the total")
    return counts


def _pack_clock(store: Forgetting) -> Metadata:
    return {"clock": next(word for word, clock in _CLOCKS.items() if clock == store.clock), "now": store.now}


def _unpack_clock(store: Forgetting, metadata: Metadata) -> tuple[Clock, int]:
    word, now = field(metadata, "clock", str), integer_field(metadata, "now")
    require(word in _CLOCKS if store.by_time else word == "unset" and now < 0, "its clock is impossible")
    return _CLOCKS[word], now


def pack_decay(snapshot: Snapshot, store: Decay) -> Metadata:
    return pack_counts(snapshot, store) | _pack_clock(store) | {"origin": store.origin}


def unpack_decay(snapshot: Snapshot, store: Decay, metadata: Metadata) -> None:
    clock, now = _unpack_clock(store, metadata)
    store.origin = integer_field(metadata, "origin")
    require(store.origin <= now, "its counts are from the future")
    unpack_counts(snapshot, store, metadata)
    store.resume(clock, now)
    store.advance(now)  # rescales, if the origin is further back than this release lets it be


def pack_window(snapshot: Snapshot, store: Window) -> Metadata:
    columns = _pack_columns(snapshot, store)
    events, weights, times = store.events()
    for column, kept in enumerate(columns):
        ids = events[column].encode(store.dictionaries[column])
        snapshot.arrays[f"columns/{column}/events"] = narrowed(kept.renumbered(ids))
    snapshot.put_counts("weights", np.ones(len(events[0]), np.uint8) if weights is None else weights)
    if store.by_time:
        snapshot.arrays["times"] = np.empty(0, np.int64) if times is None else times
    return {"total": store.total(), "columns": [kept.metadata for kept in columns]} | _pack_clock(store)


def unpack_window(snapshot: Snapshot, store: Window, metadata: Metadata) -> None:
    clock, now = _unpack_clock(store, metadata)
    total = integer_field(metadata, "total", 0)
    weights = take_counts_of_total(snapshot, "weights", total)
    times = None
    if store.by_time:
        times = snapshot.take("times").astype(np.int64)
        require(len(times) == len(weights), "it has too few or too many times")
        require((times[:-1] <= times[1:]).all() and (times <= now).all(), "its times are out of order")
        require(clock != Clock.UNSET or not total, "it has events but no clock")
    _unpack_columns(snapshot, store, metadata)
    events = []
    for column, dictionary in enumerate(store.dictionaries):
        ids = snapshot.take(f"columns/{column}/events")
        require(len(ids) == len(weights), "a column has too few or too many events")
        require(0 <= ids.min(initial=0) <= ids.max(initial=0) < dictionary.size, "an id belongs to no value")
        events.append(CodedColumn(ids, KeyColumn.of_dictionary(dictionary)))
    try:
        store.update(events, None if total == len(weights) else weights.astype(np.int64), times)
    except OverflowError:
        require(False, '"total" is out of range')
    store.resume(clock, now)
    store.advance(now)
    require(store.total() == total, "it holds events that are outside the window")
