"""Whether two counts went through the same filters and converters."""

from collections.abc import Mapping
from typing import Any, Protocol

from ..base.messages import Message
from ..state.converters import LostFunction
from ..state.provenance import UNKNOWN, Provenance
from ..state.steps import FUNCTION, Steps, column_key, difference, function_step
from .variables import Variables, as_names


class Recorded(Protocol):
    variables: Variables
    convert: Mapping[Any, Any]
    provenance: Provenance


def steps_of(convert: Mapping[Any, Any]) -> Steps:
    return frozenset(function_step("convert", name, function) for name, function in convert.items())


def provenance_of(counts: Recorded) -> Provenance:
    """Its provenance, with the functions that it has now among the converters."""
    if not counts.convert:
        return counts.provenance
    recorded = counts.provenance.converters
    columns = {step.column for step in recorded}
    functions = {
        name: function
        for name, function in counts.convert.items()
        if not (isinstance(function, LostFunction) and column_key(name) in columns)
    }
    return counts.provenance._replace(converters=recorded | steps_of(functions))


def united(ours: Recorded, theirs: Recorded) -> Provenance:
    if ours.provenance is theirs.provenance is UNKNOWN and not theirs.convert:
        return UNKNOWN
    return provenance_of(ours).united(provenance_of(theirs))


def shown_columns(counts: Recorded) -> set[str]:
    return {column_key(name) for variable in counts.variables.declared for name in as_names(variable)}


def refuse_unlike(ours: Recorded, theirs: Recorded) -> None:
    refuse_other_converters(ours, theirs)
    _refuse(ours.provenance.filter_difference(theirs.provenance))


def refuse_unlike_saved(ours: Recorded, theirs: Recorded) -> None:
    """A program sees how its own counts are made, but not how a saved state was."""
    if not (_is_saved(ours) or _is_saved(theirs)):
        return
    if all(_is_saved(side) or side.provenance.filters for side in (ours, theirs)):
        refuse_unlike(ours, theirs)
    else:  # values that were given by hand may have been converted beforehand
        refuse_other_converters(ours, theirs, _converted_on_both_sides(ours, theirs))


def refuse_unlike_baseline(ours: Recorded, theirs: Recorded) -> None:
    """A converter on one side alone may be what makes it like the other."""
    if _is_saved(ours) or _is_saved(theirs):
        columns = _converted_on_both_sides(ours, theirs) & shown_columns(ours) & shown_columns(theirs)
        refuse_other_converters(ours, theirs, columns)


def refuse_other_converters(ours: Recorded, theirs: Recorded, columns: set[str] | None = None) -> None:
    _refuse(difference(provenance_of(ours).converters, provenance_of(theirs).converters, columns))


def refuse_other_functions(saved: Provenance, convert: Mapping[Any, Any]) -> None:
    functions = {name: it for name, it in convert.items() if not isinstance(it, LostFunction)}
    columns = {step.column for step in saved.converters}.intersection(map(column_key, functions))
    _refuse(difference(saved.converters, steps_of(functions), columns))


def renamed_functions(ours: Recorded, theirs: Recorded) -> list[str]:
    """The steps that only one side has, though they are not known to differ."""
    first, second = (it.converters.union(*it.filters) for it in map(provenance_of, (ours, theirs)))
    columns = {step.column for step in first} & {step.column for step in second}
    unshared = [step for step in first ^ second if step.column in columns]
    return sorted({step.arguments[0] for step in unshared if step.operation == FUNCTION and step.arguments})


def _is_saved(counts: Recorded) -> bool:
    return counts.provenance.loaded_from is not None


def _converted_on_both_sides(ours: Recorded, theirs: Recorded) -> set[str]:
    return set(map(column_key, ours.convert)).intersection(map(column_key, theirs.convert))


def _refuse(cause: Message | None) -> None:
    if cause:
        raise ValueError(Message(cause, "; count both alike"))
