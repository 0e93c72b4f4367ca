"""How a request is met, as learned from the files."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...base.messages import Message, Option
from ...base.names import find_names
from ...errors import ColumnError, DataError
from ..formats.detection import Hints
from ..formats.layout import Layout
from ..formats.time_columns import time_column
from ..options import ReadOptions
from .request import Request, Variable, single_names
from .times import Timing

Proven: TypeAlias = Mapping[str, Mapping[str, Any]]  # by the name of a source


class WrongGuess(DataError):
    """A file is not as its head made it seem. It can be read again with what is `proven` of it."""

    proven: Proven


def wrong_guess(message: str, source: str, **proven: object) -> WrongGuess:
    error = WrongGuess(message)
    error.proven = {source: proven}
    return error


class Plan(NamedTuple):
    """It can be pickled if the functions in its options can."""

    request: Request
    variables: Sequence[Variable]
    columns: Sequence[str]  # that the rows have, in this order
    time: str | None  # the column that times come from
    proven: Proven
    timing: Timing = Timing.NONE
    like: Layout | None = None  # of the first file that has any lines
    notes: Sequence[str] = ()
    may_restart: bool = False  # if a guess proves wrong

    @classmethod
    def of(cls, request: Request, proven: Proven | None = None) -> "Plan":
        """Before any file is seen."""
        plan = cls(request, (), (), request.options.time, proven or {})
        return plan.with_variables(request.variables or ())

    @property
    def options(self) -> ReadOptions:
        return self.request.options

    @property
    def named(self) -> list[str]:
        """Every column that a file must have."""
        names = [*self.columns, *self.options.where]
        if self.time is not None and self.timing is not Timing.ON_DEMAND:
            names.append(self.time)
        return list(dict.fromkeys(names))

    def hints(self, source: str) -> Hints:
        return Hints(self.options, self.named, self.like, self.proven.get(source, {}))

    def with_variables(self, variables: Sequence[Variable]) -> "Plan":
        target = self.request.target
        columns = single_names(variables if target is None else [*variables, target])
        return self._replace(variables=variables, columns=columns)

    def settled(self, layout: Layout, source: str) -> "Plan":
        """With its columns fixed by the first file."""
        plan = self.with_variables(self._variables_in(layout, source))._replace(like=layout)
        if not plan.columns:
            cause = "its first lines hold no record"
            if self.options.exclude:
                cause = Message(Option("exclude"), " leaves no column")
            raise DataError(Message(f"{source}: ", cause, "; name the columns, or check ", Option("format")))
        if self.time is None and self.options.convert:
            time = time_column(layout, self.options)
            if time in self.options.convert and time not in plan.named:  # so it is wanted for its times
                plan = plan._replace(time=time)
        named = plan.named
        layout.resolve_all(named, source)
        for name, found in find_names(self.options.convert, named).items():
            if found is None:
                raise ColumnError(
                    Message(Option("convert"), f" names {name!r}, but the columns read are {named}")
                )
        return plan

    def _variables_in(self, layout: Layout, source: str) -> Sequence[Variable]:
        dropped, plain = set(), []
        nested = [it for it in layout.names if "." in it] if layout.format.is_nested else []
        for name in self.options.exclude:
            if inside := [it for it in nested if it.startswith(f"{name}.")]:
                dropped.update([name, *inside])
            else:
                plain.append(name)
        if plain:
            dropped.update(layout.resolve_all(plain, source))
        if self.request.variables is not None:
            excluded = find_names(self.columns, self.options.exclude) if self.options.exclude else {}
            return [it for it in self.variables if not (isinstance(it, str) and excluded.get(it))]
        given = [*self.options.convert, *self.columns]
        spelt = dict(zip(layout.resolve_all(given, source), given, strict=True)) if given else {}
        return [spelt.get(name, name) for name in layout.names if name not in dropped]

    def with_times(self, timing: Timing, source: str) -> "Plan":
        """Every row needs its time, which comes from the column that looks like it if none was named."""
        if self.time is not None or self.like is None:
            return self._replace(timing=timing)
        time, notes = time_column(self.like, self.options), list(self.notes)
        if time is None:
            question = f" to say which column of {source} holds the times: {self.like.names}"
            raise ColumnError(Message("pass ", Option("time"), question))
        if time != self.like.format.time_column:
            notes.append(Message(f"times come from the column {time!r}; ", Option("time"), " names another"))
        return self._replace(time=time, timing=timing, notes=notes)

    def with_any_times(self, source: str) -> "Plan":
        """With the times that were asked for or, on demand, those that a log has."""
        if self.time is not None or self.options.time_format is not None:
            return self.with_times(Timing.IN_ORDER, source)
        if self.like is None or self.like.format.is_table:
            return self
        time = time_column(self.like, self.options)
        return self if time is None else self._replace(time=time, timing=Timing.ON_DEMAND)
