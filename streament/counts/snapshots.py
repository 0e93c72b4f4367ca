"""Counts as a snapshot, for a state file or a pickle, and back."""

import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import DataError
from ..state import remarks, sketches, stores
from ..state.converters import LostFunction
from ..state.provenance import UNKNOWN
from ..state.snapshot import Metadata, Snapshot, field, integer_field, list_field, require
from .counts import Counts
from .likeness import provenance_of
from .options import Options, parse_options
from .variables import Names, Variables, as_names, stored_order


def save_counts(counts: Counts, path: str | os.PathLike[str]) -> None:
    from ..state.container import PortableSnapshot, write_state

    pack(counts, snapshot := PortableSnapshot())
    write_state(snapshot, path)


def pack(counts: Counts, snapshot: Snapshot) -> Snapshot:
    variables, (pack_store, _) = counts.variables, _store_form(counts.options)
    with counts.lock:
        counts.store.refresh()
        snapshot.metadata |= {
            "kind": "profile" if variables.is_named else "histogram",
            "options": counts.options._asdict(),
            "variables": _pack_variables(snapshot, variables),
            "store": pack_store(snapshot, counts.store),
        }
        if variables.is_named:
            snapshot.metadata |= {
                "notes": [remarks.pack_note(note) for note in counts.notes],
                "skipped": min(int(counts.skipped), 2**63 - 1),
                "converted": sorted(variables.position_of[name] for name in counts.convert),
            }
        if (provenance := provenance_of(counts)._replace(loaded_from=None)) != UNKNOWN:
            snapshot.metadata["provenance"] = remarks.pack_provenance(snapshot, provenance)
    return snapshot


def unpack(snapshot: Snapshot) -> Counts:
    metadata = snapshot.metadata
    variables = _unpack_variables(snapshot, field(metadata, "variables", dict))
    require(variables.is_named == (metadata["kind"] == "profile"), "its columns do not fit its kind")
    options = _unpack_options(field(metadata, "options", dict))
    try:
        counts = Counts(variables, options)
    except ValueError:
        raise DataError("its memory is too small for its variables") from None
    _, unpack_store = _store_form(options)
    unpack_store(snapshot, counts.store, field(metadata, "store", dict))
    if variables.is_named:
        counts.notes = [remarks.unpack_note(note) for note in field(metadata, "notes", list)]
        counts.skipped = integer_field(metadata, "skipped", 0)
        names, converted = variables.stored, list_field(metadata, "converted", int)
        require(all(0 <= position < len(names) for position in converted), "a converted column is unknown")
        if converted:
            counts.use_functions({names[at]: LostFunction(names[at]) for at in converted})
    if "provenance" in metadata:
        counts.provenance = remarks.unpack_provenance(snapshot, field(metadata, "provenance", dict))
    return counts


def retract(counts: Counts, names: Names, rows: Sequence[tuple[Any, ...]]) -> None:
    """Take rows of these columns out of exact, whole counts. One that they lack is passed over."""
    if rows:
        order = [names.index(name) for name in counts.variables.stored]
        with counts.lock:
            taken = stores.take_out(counts.store, [[row[at] for row in rows] for at in order])
            counts.store = unpack(pack(counts, Snapshot())).store  # which sums the counts anew
            counts.provenance = counts.provenance._replace(rows=max(counts.provenance.rows - taken, 0))


def _store_form(options: Options) -> tuple[Callable[..., Metadata], Callable[..., None]]:
    """What adds a store's arrays to a snapshot, and what fills an empty store from them."""
    if options.window is not None:
        return stores.pack_window, stores.unpack_window
    if options.half_life is not None:
        return stores.pack_decay, stores.unpack_decay
    if options.memory is not None:
        return sketches.pack_budget, sketches.unpack_budget
    return stores.pack_counts, stores.unpack_counts


def _unpack_options(metadata: Metadata) -> Options:
    missing: Any = metadata.get("missing")
    by_time = field(metadata, "by_time", bool)
    lengths: dict[str, Any] = {name: metadata.get(name) for name in ("window", "half_life", "memory")}
    spans = {name: lengths[name] for name in ("window", "half_life") if by_time and lengths[name] is not None}
    require(spans or not by_time, "it goes by time, but has no span")
    require(all(type(span) is int and 0 < span < 2**63 for span in spans.values()), "its span is impossible")
    require(all(type(n) in (int, float) for n in lengths.values() if n is not None), "an option is no number")
    try:
        # Spans are saved in nanoseconds, which parse_options would take for events.
        options = parse_options(**lengths | dict.fromkeys(spans, "1s"), missing=missing)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"its options are impossible: {error!s:.200}") from None
    return options._replace(**spans)


def _pack_variables(snapshot: Snapshot, variables: Variables) -> Metadata:
    position_of, names = variables.position_of, snapshot.encode(list(variables.stored))
    if (plain := snapshot.decode(names)) != sorted(plain, key=stored_order):
        raise TypeError(f"the names {variables.names!r:.200} cannot be saved; name the columns with text")
    return {
        "names": names,
        "joints": [list(members) for members in variables.joints],
        "declared": [[position_of[name] for name in as_names(group)] for group in variables.declared],
        "target": None if variables.target is None else position_of[variables.target],
        "pairs": variables.pairs,
    }


def _unpack_variables(snapshot: Snapshot, metadata: Metadata) -> Variables:
    names, pairs = snapshot.decode(field(metadata, "names", list)), field(metadata, "pairs", bool)
    joints = tuple(map(tuple, list_field(metadata, "joints", list)))
    # Checked first, because a few bytes could otherwise ask for millions of joints.
    require(not pairs or len(joints) >= len(names) * (len(names) - 1) // 2, "some pairs are absent")
    require(len(names) <= len(snapshot.arrays), "some columns are absent")
    name_at = dict(enumerate(names))
    try:
        declared = [
            tuple(name_at[position] for position in group) for group in field(metadata, "declared", list)
        ]
        variables = Variables(
            declared, None if metadata["target"] is None else name_at[metadata["target"]], pairs
        )
    except (TypeError, ValueError, KeyError) as error:
        raise DataError(f"its variables are impossible: {error!r:.200}") from None
    same_names = len(names) == len(variables.stored) and all(map(operator.is_, names, variables.stored))
    require(same_names and variables.joints == joints, "its columns or joints are not the declared ones")
    return variables
