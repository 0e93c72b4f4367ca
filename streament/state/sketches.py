"""The saved form of the variables that memory= has turned into sketches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import CodedColumn, KeyColumn
from .._kernels.sketch.budget import Budget
from .._kernels.sketch.counters import Counters
from .._kernels.sketch.sketch import Sketch, counter_bytes
from .._kernels.stores import packing
from .._kernels.values.dictionary import Dictionary
from .._kernels.values.fingerprints import FINGERPRINT_VERSION
from .snapshot import Metadata, Snapshot, field, integer_field, list_field, narrowed, require
from .stores import pack_counts, pack_values, take_counts_of_total, unpack_counts, unpack_values


def pack_budget(snapshot: Snapshot, store: Budget) -> Metadata:
    if not store.sketch_count:
        return pack_counts(snapshot, store)
    return {
        "total": store.total(),
        "fingerprints": FINGERPRINT_VERSION,
        "exact": None if store.exact_part is None else pack_counts(snapshot, store.exact_part),
        "sketches": [_pack_sketch(snapshot, store, at, it) for at, it in enumerate(store.sketches) if it],
    }


def _pack_sketch(snapshot: Snapshot, store: Budget, variable: int, sketch: Sketch) -> Metadata:
    if sketch.is_local:
        raise TypeError(
            "an estimate of values whose type has no spelling that holds in another process cannot be saved "
            "or pickled. Count them as text or tuples (a profile can with convert=)"
        )
    name, values = f"sketches/{variable}", []
    for index, counters in enumerate((sketch.counters, *sketch.margins)):
        snapshot.put_counts(f"{name}/counters/{index}", counters.array())
    snapshot.arrays[f"{name}/leaders"] = sketch.heavy_hitters.table().view(np.int64).ravel()
    for part in range(sketch.heavy_hitters.arity):
        ids = sketch.heavy_hitters.column(part, 0).encode(dictionary := Dictionary())
        snapshot.arrays[f"{name}/values/{part}/ids"] = narrowed(ids)
        values.append(pack_values(snapshot, f"{name}/values/{part}", dictionary))
    metadata = {"variable": variable, "missing": sketch.missing, "values": values}
    if variable < store.width:
        metadata["examples"] = pack_values(snapshot, f"{name}/examples", store.dictionaries[variable])
    return metadata


def unpack_budget(snapshot: Snapshot, store: Budget, metadata: Metadata) -> None:
    total = integer_field(metadata, "total", 0)
    if "sketches" in metadata:
        _unpack_sketched(snapshot, store, metadata, total)
    else:
        unpack_counts(snapshot, store, metadata)
    store.enforce()


def _unpack_sketched(snapshot: Snapshot, store: Budget, metadata: Metadata, total: int) -> None:
    require(
        field(metadata, "fingerprints", int) == FINGERPRINT_VERSION, "its fingerprints are of another kind"
    )
    sketches = list_field(metadata, "sketches", dict)
    variables = [integer_field(sketch, "variable", 0) for sketch in sketches]
    require(0 <= max(variables, default=-1) < store.variable_count, "a sketch is of no variable")
    # Checked first, because a few bytes could otherwise ask for gigabytes of counters.
    joints = [members for members in store.joints if not set(variables).isdisjoint(members)]
    held = sum(len(array) for name, array in snapshot.arrays.items() if "/counters/" in name)
    needed = max(len(variables), sum(1 + len(members) if store.drop_missing else 1 for members in joints))
    require(needed * counter_bytes(1, store.part_bytes) <= 16 * held, "some counters are absent")
    store.sketch(variables)
    require(variables == sorted(store.sketched()), "its sketches are not of the variables that need one")

    packing.restore_total(store, total)
    if store.exact_part is not None:
        exact = field(metadata, "exact", dict)
        require(integer_field(exact, "total") == total, "its exact variables have another total")
        unpack_counts(snapshot, store.exact_part, exact)
    for variable, sketch, saved in zip(variables, filter(None, store.sketches), sketches, strict=True):
        name = f"sketches/{variable}"
        sketch.missing = integer_field(saved, "missing", 0)
        require(sketch.missing <= total, "a sketch misses more rows than there are")
        for index, counters in enumerate((sketch.counters, *sketch.margins)):
            counted = total - sketch.missing if store.drop_missing else total
            _unpack_counters(snapshot, f"{name}/counters/{index}", counters, counted)
        _unpack_heavy_hitters(snapshot, name, sketch, list_field(saved, "values", dict))
        if variable < store.width:
            examples = store.dictionaries[variable]
            unpack_values(snapshot, f"{name}/examples", examples, field(saved, "examples", dict))
            require(
                examples.size <= 4 and examples.nbytes == Dictionary().nbytes,
                "a sketch has too many examples",
            )


def _unpack_counters(snapshot: Snapshot, name: str, counters: Counters, total: int) -> None:
    counts = take_counts_of_total(snapshot, name, total, may_be_zero=len(counters.array()))
    cells_per_counter = 2 if total >= 2**32 else 1
    require(len(counts) * cells_per_counter == len(counters.array()), f"{name} has the wrong length")
    counters.restore(counts, total)


def _unpack_heavy_hitters(snapshot: Snapshot, name: str, sketch: Sketch, values: list[Metadata]) -> None:
    heavy_hitters, flat = sketch.heavy_hitters, snapshot.take(f"{name}/leaders")
    require(
        len(flat) % 3 == 0 and len(flat) <= 3 * heavy_hitters.capacity, f"{name}/leaders has the wrong length"
    )
    require(len(values) == heavy_hitters.arity, "a sketch has the values of too few or too many columns")
    table: NDArray[Any] = flat.astype(np.int64).reshape(-1, 3)
    fingerprints, hits, scores = table[:, 0].view(np.uint64).tolist(), table[:, 1], table[:, 2]
    require(len(set(fingerprints)) == len(table), "a sketch follows one value twice")
    require(((hits > 0) & (scores >= 0) & (scores <= hits)).all(), "a sketch's value has an impossible count")
    unclaimed = sketch.counters.array().astype(np.int64)
    for place, seen in zip(map(sketch.counters.place, fingerprints), hits.tolist(), strict=True):
        require(seen <= unclaimed[place], "a sketch's values disagree with its counters")
        unclaimed[place] -= seen
    columns = []
    for part, metadata in enumerate(values):
        unpack_values(snapshot, f"{name}/values/{part}", dictionary := Dictionary(), metadata)
        ids = snapshot.take(f"{name}/values/{part}/ids")
        require(len(ids) == len(table), "a sketch has too few or too many values")
        require(0 <= ids.min(initial=0) <= ids.max(initial=0) < dictionary.size, "an id belongs to no value")
        columns.append(KeyColumn(CodedColumn(ids, KeyColumn.of_dictionary(dictionary))))
    heavy_hitters.restore(table.view(np.uint64), columns)
