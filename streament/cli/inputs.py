"""From a command's sources, files and saved states alike, to one Profile."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import click

from ..base.names import find_name
from ..counts.variables import Variables, as_names
from ..io.sources.files import LocalFile, Source, expand
from ..loading import is_state_file
from ..profile import Profile
from .display.output import progress
from .failures import hint_at_escapes
from .memory import MemoryPlan
from .options import Variable

_SMALL_INPUT = 1 << 20  # needs no budget, and asking for one would be a tenth of its time


def states_and_files(sources: Sequence[Source]) -> tuple[list[str], list[Source]]:
    states, files = [], []
    for source in sources:
        if isinstance(source, LocalFile) and is_state_file(source.path):
            states.append(source.path)
        else:
            files.append(source)
    return states, files


class Inputs:
    """The sources of a command, or of one side of a comparison."""

    def __init__(self, sources: Sequence[str], plan: MemoryPlan) -> None:
        self.sources, self.plan = expand(sources), plan
        self.states, self.files = states_and_files(self.sources)

    @cached_property
    def saved(self) -> Profile | None:
        """The sum of the saved states."""
        if not self.states:
            return None
        from .states import merged

        return merged(self.states, self.plan)

    def profile(
        self,
        columns: list[Variable] | None,
        reading: dict[str, Any],
        threads: int | None,
        save: str | None = None,
        **counting: Any,
    ) -> Profile:
        """Count the files and add the states. `counting` holds options of Profile, None where not given."""
        counting = {name: value for name, value in counting.items() if value}
        if self.saved is None:
            total = self._scan(columns, threads=threads, **counting, **reading)
        elif save and (columns or "exclude" in reading):
            raise click.UsageError(
                "a saved state is saved again whole, so -c and --exclude cannot go with that"
            )
        else:
            total = self._extended(self.saved, columns, dict(reading), threads, counting, save)
        if save:
            from .states import save_state

            save_state(total, save)
        if not total.exact:
            size = (total._options.memory or 0) / 2**20
            total.notes.append(
                f"columns that outgrew {size:,.4g} MiB are estimates; memory= sets that budget"
            )
        return total

    def _extended(
        self,
        total: Profile,
        columns: list[Variable] | None,
        reading: dict[str, Any],
        threads: int | None,
        counting: dict[str, Any],
        save: str | None,
    ) -> Profile:
        """The states decide what is counted, and the options only what is shown."""
        from .states import add, narrow

        exclude = reading.pop("exclude", [])
        if "where" in reading and self.files and not save:
            raise click.UsageError(
                f"--where would filter the files but not {self.states[0]}; merge them first"
            )
        if counting.get("missing", total._options.missing) != total._options.missing:
            raise click.UsageError(f"{self.states[0]} was counted with --missing {total._options.missing}")
        if self.files:
            require_same_conversions(total, total.variables, reading)
            variables = total._variables
            alike = {"target": variables.target, "pairs": variables.pairs, "missing": total._options.missing}
            counted = self._scan(total.variables, threads=threads, **alike, **reading)
            add(total, counted, self.plan, f"{self.files[0].name} with {self.states[0]}")
        if columns or exclude:
            narrow(total, columns, exclude)
        return total

    def _scan(self, columns: list[Variable] | None, **options: Any) -> Profile:
        from ..io.scan import scan

        def budget_for(variables: Variables) -> int | None:
            if self.plan.is_default and sum(it.size or _SMALL_INPUT for it in self.files) < _SMALL_INPUT:
                return None
            return self.plan.for_new(variables, options.get("missing", "category"))

        # Estimates must be of the size of those that they will be added to.
        kept = None if self.saved is None else self.plan.kept_by(self.saved)
        with progress() as advance, hint_at_escapes():
            counted = scan(self.files, columns, progress=advance, memory=kept or budget_for, **options)
        if not kept:
            self.plan.release(counted)
        return counted


def refuse_idle_options(reading: dict[str, Any], *sides: Inputs) -> None:
    """A filter that seemed to work on a saved state would give a wrong answer."""
    if not any(side.files for side in sides) and (idle := reading.keys() - {"exclude"}):
        raise click.UsageError(f"{min(idle)}= acts as files are read, and a saved state is already counted")


def require_same_conversions(state: Profile, columns: list[Variable], reading: dict[str, Any]) -> None:
    """A state remembers which columns were converted, though not how."""
    names = list(map(str, state.columns))
    read = {find_name(str(name), names) for variable in columns for name in as_names(variable)}
    converted = {find_name(name, names) for name in reading.get("convert", ())}
    for column, name in zip(state.columns, names, strict=True):
        if name in read and (name in converted) != (column in state._convert):
            how = "without" if name in converted else "with"
            raise click.UsageError(f"the saved state counted {name!r} {how} convert=; read the files alike")


def facts_of(profile: Profile) -> dict[str, Any]:
    """What the JSON says about the counts behind a result."""
    return {"rows": profile.total, "skipped": profile.skipped, "exact": profile.exact}
