"""Saved states as sources."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

from ..base.names import find_name
from ..counts.accumulator import Accumulator
from ..counts.variables import as_names
from ..errors import ColumnError, DataError
from ..histogram import Histogram
from ..loading import load
from ..profile import Profile
from .memory import MemoryPlan
from .options import Variable, variable_name

A = TypeVar("A", bound=Accumulator)


class _SavedHistogram(Profile):
    """A Histogram as the one column "value", which the reports can take."""


def merged(paths: Sequence[str], plan: MemoryPlan) -> Profile:
    """The sum of the states, of which only two are in memory at a time."""
    if plan.is_default:
        _ = plan.half_of_free  # is measured before the states take their part of it
    total = _load(paths[0])
    with _failing_as(f"cannot use {paths[0]}"):
        plan.adopt(total)
    for path in paths[1:]:
        add(total, _load(path), plan, f"{path} with {paths[0]}")
    return total


def _load(path: str) -> Profile:
    state = load(path)
    if isinstance(state, Histogram):
        return _sharing_counts(_SavedHistogram(["value"]), state)
    if not isinstance(state, Profile):
        raise DataError(f"{path} holds a {type(state).__name__}, which has no columns; open it with se.load")
    return state


def save_state(state: Profile, path: str) -> None:
    (_sharing_counts(Histogram(), state) if isinstance(state, _SavedHistogram) else state).save(path)


def _sharing_counts(empty: A, full: Accumulator) -> A:
    empty._options, empty._store = full._options, full._store
    return empty


def add(total: Profile, more: Profile, plan: MemoryPlan, what: str) -> None:
    with _failing_as(f"cannot merge {what}"):
        plan.add(total, more)


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DataError(f"{what}: {error}") from None


def name_in(state: Profile, name: str) -> Any:
    """A state's own spelling of a column, matched as in files."""
    known = {str(column): column for column in state.columns}
    if (found := find_name(name, list(known))) is None:
        raise ColumnError(f"the saved state has no column {name!r}; it has {', '.join(map(repr, known))}")
    return known[found]


def require_joint(state: Profile, names: tuple[Any, ...], advice: str) -> None:
    if names not in state:
        raise ColumnError(f"the saved state did not count {variable_name(names)!r}; save it with {advice}")


def narrow(state: Profile, columns: list[Variable] | None, exclude: Sequence[str]) -> None:
    """Make the reports of a state show these variables only. It must not be saved afterwards."""
    chosen = [as_names(variable) for variable in state.variables]
    if columns is not None:
        chosen = []
        for variable in columns:
            names = tuple(name_in(state, str(name)) for name in as_names(variable))
            require_joint(state, names, f"-c {variable_name(names)}")
            chosen += [*zip(names), names]
    dropped = {name_in(state, name) for name in exclude}
    declared = [
        names if names[1:] else names[0] for names in dict.fromkeys(chosen) if dropped.isdisjoint(names)
    ]
    if not declared:
        raise ColumnError("exclude= leaves no column")
    state._variables = copy(state._variables)
    state._variables.declared = declared
