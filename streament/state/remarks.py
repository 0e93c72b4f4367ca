"""The saved form of a state's notes and provenance."""

from typing import Any

import numpy as np

from .._kernels.values.fingerprints import FINGERPRINT_VERSION
from ..base.messages import Message, Option
from .provenance import NO_CHECKSUM, Place, Provenance
from .snapshot import Metadata, Snapshot, field, integer_field, list_field, require
from .steps import Step, Steps

_PLAIN = (str, int, bool, type(None))


def pack_note(note: str) -> str | list[Any]:
    if not isinstance(note, Message) or not any(isinstance(part, Option) for part in note.parts):
        return str(note)
    return [
        part._asdict() if isinstance(part, Option) and _is_plain(part) else str(part) for part in note.parts
    ]


def _is_plain(option: Option) -> bool:
    return all(type(item) in _PLAIN for item in option)


def unpack_note(note: Any) -> str:
    if isinstance(note, str):
        return note
    require(isinstance(note, list), "a note is malformed")
    return Message(*map(_unpack_part, note))


def _unpack_part(part: Any) -> str | Option:
    if isinstance(part, str):
        return part
    option = Option(field(part, "name", str), part.get("value"), part.get("column"))
    require(_is_plain(option), "a note is malformed")
    return option


def pack_provenance(snapshot: Snapshot, provenance: Provenance) -> Metadata:
    for name, numbers in (
        ("places", provenance.places),
        ("earlier-places", provenance.earlier_places),
        ("states", provenance.states),
    ):
        snapshot.arrays[f"sources/{name}"] = np.array(numbers, np.uint64).view(np.int64).ravel()
    return {
        "filters": [_pack_steps(steps) for steps in sorted(provenance.filters, key=sorted)],
        "converters": _pack_steps(provenance.converters),
        "rows": min(provenance.rows, 2**63 - 1),
        "fingerprints": FINGERPRINT_VERSION,
    }


def _pack_steps(steps: Steps) -> list[list[str]]:
    return [[step.option, step.column, step.operation, *step.arguments] for step in sorted(steps)]


def unpack_provenance(snapshot: Snapshot, metadata: Metadata) -> Provenance:
    require(field(metadata, "fingerprints", int) == FINGERPRINT_VERSION, "its sources are hashed otherwise")
    return Provenance(
        frozenset(map(_unpack_steps, list_field(metadata, "filters", list))),
        _unpack_steps(field(metadata, "converters", list)),
        _take_places(snapshot, "sources/places"),
        _take_places(snapshot, "sources/earlier-places"),
        integer_field(metadata, "rows", 0),
        tuple(_take_unsigned(snapshot, "sources/states")),
    )


def _unpack_steps(steps: list[Any]) -> Steps:
    for step in steps:
        is_texts = type(step) is list and all(type(item) is str for item in step)
        require(is_texts and len(step) >= 3, "a filter or a converter is malformed")
    return frozenset(
        Step(option, column, operation, tuple(rest)) for option, column, operation, *rest in steps
    )


def _take_unsigned(snapshot: Snapshot, name: str) -> Any:
    return snapshot.take(name).astype(np.uint64).tolist()


def _take_places(snapshot: Snapshot, name: str) -> tuple[Place, ...]:
    numbers, width = _take_unsigned(snapshot, name), len(Place._fields)
    require(len(numbers) % width == 0, f"{name} has the wrong length")
    places = tuple(Place(*numbers[start : start + width]) for start in range(0, len(numbers), width))
    for place in places:
        is_possible = 0 < place.offset < 2**63 and place.checksum <= NO_CHECKSUM and place.waiting < 2**63
        require(is_possible, f"{name} holds an impossible place")
    return places
