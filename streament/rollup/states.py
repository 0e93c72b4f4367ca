"""Saved states as sources."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..base.messages import Message, Option, message_of
from ..base.names import find_name
from ..counts.accumulator import Accumulator, counts_of
from ..counts.counts import Counts
from ..counts.likeness import refuse_unlike, renamed_functions
from ..counts.snapshots import save_counts
from ..counts.variables import UNNAMED, Names, Variables, as_names
from ..errors import ColumnError, DataError, warn
from ..io.sources.position import SAMPLE_BYTES
from ..loading import load
from .memory import MemoryPlan

_AS_COLUMN = Variables(["value"])  # stands for a Histogram, which the reports cannot take


def merged(paths: Sequence[str], plan: MemoryPlan) -> Counts:
    """The sum of the states, of which only two are in memory at a time."""
    if plan.is_default:
        _ = plan.half_of_free  # is measured before the states take their part of it
    total = load_counts(paths[0])
    with _failing_as(f"cannot use {paths[0]}"):
        plan.adopt(total)
    for path in paths[1:]:
        more, what = load_counts(path), f"{path} with {paths[0]}"
        warn_of_overlap(total, more, what)
        add(total, more, plan, what)
    return total


def load_counts(path: str) -> Counts:
    state = load(path)
    if not isinstance(state, Accumulator):
        raise DataError(f"{path} holds a {type(state).__name__}, which has no columns; open it with se.load")
    counts = counts_of(state)
    return counts if counts.variables.is_named else counts.relabelled(_AS_COLUMN)


def save(counts: Counts, path: str) -> None:
    save_counts(counts.relabelled(UNNAMED) if counts.variables is _AS_COLUMN else counts, path)


def add(total: Counts, more: Counts, plan: MemoryPlan, what: str) -> None:
    with _failing_as(f"cannot merge {what}"):
        refuse_unlike(total, more)
        renamed = renamed_functions(total, more)
        plan.add(total, more)
    if renamed:
        total.notes.append(f"functions of different names were taken to do the same: {', '.join(renamed)}")


def require_alike(total: Counts, more: Counts, what: str) -> None:
    """For a state that is not going to be added, since it is of the same files."""
    with _failing_as(f"cannot merge {what}"):
        refuse_unlike(total, more)
        total.variables.refuse_different(more.variables)


def warn_of_overlap(total: Counts, more: Counts, what: str) -> None:
    """A log that has grown still starts as it did, but so may another file."""
    heads = {place.head for place in total.provenance.places}
    if any(place.head in heads and place.offset >= SAMPLE_BYTES for place in more.provenance.places):
        finding = f"merging {what}: both have read a file that starts with the same {SAMPLE_BYTES:,} bytes"
        remedy = "to count each line once, give the log itself to `streament merge --into`"
        warn(f"{finding}. If that is one log, the lines that they share count twice; {remedy}")


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DataError(Message(f"{what}: ", message_of(error))) from None


def name_in(state: Counts, name: str) -> Any:
    """A state's own spelling of a column, matched as in files."""
    known = {str(column): column for column in state.names}
    if (found := find_name(name, list(known))) is None:
        names = ", ".join(map(repr, known))
        raise ColumnError(f"the saved state has no column {name!r}; it has {names}", known=state.names)
    return known[found]


def require_joint(state: Counts, names: Names, remedy: Option | None = None) -> None:
    if not state.variables.holds(names):
        joint = "+".join(map(str, names))
        cause = f"the saved state did not count {joint!r}"
        raise ColumnError(Message(f"{cause}; save it with ", remedy or Option("columns", joint)))


def narrowed(state: Counts, columns: Sequence[Any] | None, exclude: Sequence[str]) -> Counts:
    """The state with only these variables in its reports. It is not to be saved."""
    groups = list(map(as_names, state.variables.declared))
    if columns is not None:
        groups = [tuple(name_in(state, str(name)) for name in as_names(variable)) for variable in columns]
        for names in groups:
            require_joint(state, names)
    variables = state.variables.showing(groups, dropped=[name_in(state, name) for name in exclude])
    if not variables.declared:
        raise ColumnError(Message(Option("exclude"), " leaves no column"))
    return state.relabelled(variables)
