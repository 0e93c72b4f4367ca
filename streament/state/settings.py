"""The saved form of an accumulator's options and variables."""

from typing import Any

from ..counts.options import Options, parse_options
from ..counts.variables import Variables, as_names, stored_order
from ..errors import DataError
from .snapshot import Metadata, Snapshot, field, list_field, require


def pack_options(options: Options) -> Metadata:
    return {
        "window": options.window,
        "half_life": options.half_life,
        "by_time": options.by_time,
        "memory": options.memory,
        "missing": options.missing,
    }


def unpack_options(metadata: Metadata) -> Options:
    missing: Any = metadata.get("missing")
    by_time = field(metadata, "by_time", bool)
    lengths: dict[str, Any] = {name: metadata.get(name) for name in ("window", "half_life", "memory")}
    spans = {name: lengths[name] for name in ("window", "half_life") if by_time and lengths[name] is not None}
    require(spans or not by_time, "it goes by time, but has no span")
    require(all(type(span) is int and 0 < span < 2**63 for span in spans.values()), "its span is impossible")
    require(all(type(n) in (int, float) for n in lengths.values() if n is not None), "an option is no number")
    try:
        options = parse_options(**lengths | dict.fromkeys(spans, "1s"), missing=missing)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"its options are impossible: {error!s:.200}") from None
    return options._replace(**spans)


def pack_variables(snapshot: Snapshot, variables: Variables) -> Metadata:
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


def unpack_variables(snapshot: Snapshot, metadata: Metadata) -> Variables:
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
    same_names = len(names) == len(variables.stored) and all(
        map(lambda a, b: a is b, names, variables.stored)
    )
    require(same_names and variables.joints == joints, "its columns or joints are not the declared ones")
    return variables
