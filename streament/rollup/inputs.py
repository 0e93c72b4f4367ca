"""From a list of sources, files and saved states alike, to one Profile."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..base.messages import Message, Option
from ..counts.accumulator import wrap
from ..counts.counts import Counts
from ..counts.likeness import provenance_of, steps_of
from ..counts.options import Options
from ..counts.variables import Variables, as_names
from ..errors import UsageError
from ..io.options import parse_read_options
from ..io.parallel.progress import Progress
from ..io.rows.filters import filter_steps
from ..io.scan import Scan
from ..io.sources.files import LocalFile, Source
from ..io.sources.globs import expand
from ..profile import Profile
from ..state.provenance import Provenance
from ..state.signature import is_state_file
from ..state.steps import column_key, difference
from .memory import MemoryPlan

_SMALL_INPUT = 1 << 20  # needs no budget, and asking for one would be a tenth of its time
_CHECKSUMMED = 16 << 20  # reading so many bytes once more is lost in the time that a command takes to start


def states_and_files(sources: Sequence[Source]) -> tuple[list[str], list[Source]]:
    states, files = [], []
    for source in sources:
        if isinstance(source, LocalFile) and is_state_file(source.path):
            states.append(source.path)
        else:
            files.append(source)
    return states, files


class Inputs:
    """The sources of one result, or of one side of a comparison."""

    def __init__(self, sources: Sequence[str], plan: MemoryPlan, progress: Progress = None) -> None:
        self.sources, self._plan, self._progress = expand(sources), plan, progress
        self.states, self.files = states_and_files(self.sources)

    @cached_property
    def saved(self) -> Counts | None:
        """The sum of the saved states."""
        if not self.states:
            return None
        from .states import merged

        return merged(self.states, self._plan)

    def profile(
        self,
        columns: Sequence[Any] | None,
        reading: dict[str, Any],
        threads: int | None,
        save: str | None = None,
        **counting: Any,
    ) -> Profile:
        """Count the files and add the states. `counting` holds options of Profile, None where not given."""
        counting = {name: value for name, value in counting.items() if value}
        if self.saved is None:
            total = self._scan(columns, threads, **counting, **reading)
        elif save and (columns or "exclude" in reading):
            options = Message(Option("columns"), " and ", Option("exclude"))
            raise UsageError(
                Message("a saved state is saved again whole, so ", options, " cannot go with that")
            )
        else:
            total = self._extended(self.saved, columns, dict(reading), threads, counting.get("missing"), save)
        if save:
            from . import states

            states.save(total, save)
        if not total.is_exact():
            outgrown = f"columns that outgrew {(total.options.memory or 0) / 2**20:,.4g} MiB are estimates; "
            total.notes.append(Message(outgrown, Option("memory"), " sets that budget"))
        return wrap(Profile, total)

    def _extended(
        self,
        total: Counts,
        columns: Sequence[Any] | None,
        reading: dict[str, Any],
        threads: int | None,
        missing: str | None,
        save: str | None,
    ) -> Counts:
        """The states decide what is counted, and the options only what is shown."""
        from .states import add, narrowed

        exclude, first, variables = reading.pop("exclude", []), self.states[0], total.variables
        if "where" in reading and self.files and not (save or total.provenance.filters):
            raise UsageError(
                Message(Option("where"), f" would filter the files but not {first}; merge them first")
            )
        if missing not in (None, total.options.missing):
            raise UsageError(Message(f"{first} was counted with ", Option("missing", total.options.missing)))
        if self.files:
            require_same_conversions(total, variables.declared, reading)
            _require_same_filters(total, reading)
            alike: dict[str, Any] = {
                "target": variables.target,
                "pairs": variables.pairs,
                "missing": total.options.missing,
            }
            what = f"{self.files[0].name} with {first}"
            counted = self._scan(variables.declared, threads, **alike, **reading)
            add(total, counted, self._plan, what)
        return narrowed(total, columns, exclude) if columns or exclude else total

    def _scan(self, columns: Any, threads: int | None, target: str | None = None, **options: Any) -> Counts:
        scan = self._new_scan(columns, target, options)
        counted = self._run(scan, threads)
        if self.saved is not None:
            from .states import warn_of_overlap

            warn_of_overlap(self.saved, counted, f"{self.files[0].name} with {self.states[0]}")
        if self._plan.saving and sum(place.offset for place in counted.provenance.places) <= _CHECKSUMMED:
            from .surveys import with_checksums

            counted.provenance = with_checksums(counted.provenance, self.files)
        return counted

    def _new_scan(self, columns: Any, target: str | None, options: dict[str, Any]) -> Scan:
        # Estimates must be of the size of those that they will be added to.
        kept = None if self.saved is None else self._plan.kept_by(self.saved)
        return Scan(self.files, columns, target, {**options, "memory": kept})

    def _run(self, scan: Scan, threads: int | None) -> Counts:
        kept = scan.options.memory
        counted = scan.run(threads, self._progress, None if kept else self._choose_memory)
        if not kept:
            self._plan.release(counted)
        return counted

    def _choose_memory(self, variables: Variables, options: Options) -> int | None:
        is_small = sum(file.size or _SMALL_INPUT for file in self.files) < _SMALL_INPUT
        return None if self._plan.is_default and is_small else self._plan.for_new(variables, options)


def refuse_idle_options(reading: dict[str, Any], *sides: Inputs) -> None:
    """A filter that seemed to work on a saved state would give a wrong answer."""
    if not any(side.files for side in sides) and (idle := reading.keys() - {"exclude"}):
        raise UsageError(
            Message(Option(min(idle)), " acts as files are read, and a saved state is already counted")
        )


def require_same_conversions(state: Counts, columns: Sequence[Any], reading: dict[str, Any]) -> None:
    read = {column_key(name) for variable in columns for name in as_names(variable)}
    converters = steps_of(reading.get("convert", {}))
    shared = read.intersection(map(column_key, state.names))
    _refuse_reading(difference(provenance_of(state).converters, converters, shared))


def _require_same_filters(state: Counts, reading: dict[str, Any]) -> None:
    files = Provenance(frozenset([filter_steps(parse_read_options(reading))]))
    _refuse_reading(state.provenance.filter_difference(files))


def _refuse_reading(cause: Message | None) -> None:
    if cause:
        raise UsageError(Message("read the files as the saved state was: ", cause))
