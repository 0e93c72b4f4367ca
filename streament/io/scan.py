"""One pass over files, on all cores, into a Profile."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..base.messages import Message, Option
from ..base.names import find_names
from ..counts.accumulator import wrap
from ..counts.counts import Counts
from ..counts.options import Options, parse_options
from ..counts.variables import Variables
from ..profile import Profile
from ..state.provenance import Place, Provenance
from .options import ReadOptions
from .parallel.progress import Meter, Progress
from .parallel.workers import count_files, thread_count
from .rows.conclusion import conclude
from .rows.filters import filter_steps
from .rows.parts import Part, read_until_sure
from .rows.plan import Plan
from .rows.request import Columns, parse_request
from .rows.statistics import ReadStatistics
from .rows.times import Timing
from .sources.globs import Sources, expand
from .sources.order import rotations_in_order

MemoryChoice = Callable[[Variables, Options], int | None]  # for a budget that depends on the columns

_STORE_OPTIONS = ("window", "half_life", "memory", "missing")
_OPTIONS = ("pairs", *_STORE_OPTIONS, *ReadOptions._fields)
_FEW_VALUES = 50


def scan(
    source: Sources,
    columns: Columns = None,
    *,
    target: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Profile:
    """Count the columns of files in one pass, and return their Profile.

    `source` is a path, a glob, a URL, "-", a binary file or a list of those. Format, compression,
    encoding and CSV dialect are told from the content, and the profile's `notes` say what was guessed.
    With no `columns`, all are read. `options` are those of `Profile` and the reading options of `read`.
    `progress` is True for a bar, or a function of the bytes done and the bytes in all (None if unknown).

    >>> import io
    >>> scan(io.BytesIO(b"method,status\\nGET,200\\nPUT,200\\n")).entropy("method")
    1.0
    """
    return wrap(Profile, Scan(source, columns, target, options).run(threads, progress))


class Scan:
    """The checked arguments of a scan, and its steps: `start`, count the parts somewhere, and `finish`."""

    def __init__(
        self, source: Sources, columns: Columns, target: str | None, options: dict[str, Any]
    ) -> None:
        if unknown := [name for name in options if name not in _OPTIONS]:
            known = ", ".join(["target", "threads", "progress", *_OPTIONS])
            raise TypeError(f"unknown option {min(unknown)}=; there are {known}")
        reading = {name: value for name, value in options.items() if name in ReadOptions._fields}
        self.request = parse_request(columns, reading, target)
        self.options = parse_options(**{name: options[name] for name in _STORE_OPTIONS if name in options})
        self.statistics: Sequence[ReadStatistics] = ()  # of each file, once it has finished
        self._pairs = options.get("pairs", False)
        self.sources = rotations_in_order(expand(source)) if self.options.forgets else expand(source)

    def start(self, plan: Plan, choose_memory: MemoryChoice | None = None) -> tuple[Plan, Counts]:
        """Empty counts for the columns that the first file has settled, and the plan for filling them."""
        variables, options = Variables(plan.variables, self.request.target, self._pairs), self.options
        if choose_memory is not None:
            options = options._replace(memory=choose_memory(variables, options))
        counts = Counts(variables, options)
        if functions := plan.options.convert:
            found, counted = find_names(functions, plan.named), set(plan.columns)
            if convert := {name: functions[key] for key, name in found.items() if name in counted}:
                counts.use_functions(convert)
        if self.options.by_time:
            return plan.with_times(Timing.IN_ORDER, self.sources[0].name), counts
        return (plan if plan.time is None else plan._replace(time=None)), counts

    def run(
        self, threads: int | None, progress: Progress, choose_memory: MemoryChoice | None = None
    ) -> Counts:
        """Count on the threads of this process."""
        workers = thread_count(threads)

        def count(plan: Plan, parts: list[Part]) -> Counts:
            meter.restart()
            plan, counts = self.start(plan, choose_memory)
            if counts.options.memory is None:
                files = count_files(plan, parts, counts, workers, meter, in_order=counts.options.forgets)
            else:
                from .parallel.budget import count_within_budget

                files = count_within_budget(plan, parts, counts, workers, meter)
            return self.finish(plan, counts, files)

        with Meter(progress, self.sources) as meter:
            return read_until_sure(self.sources, self.request, count)

    def finish(self, plan: Plan, counts: Counts, files: Sequence[ReadStatistics]) -> Counts:
        notes, counts.skipped = conclude(plan, files)
        counts.notes = [*notes, *_letter_case_notes(counts)]
        self.statistics = files
        places = tuple(Place(*file.position) for file in files if file.position and file.rows)
        rows = int(counts.store.total())
        counts.provenance = Provenance(frozenset([filter_steps(plan.options)]), places=places, rows=rows)
        return counts


def _letter_case_notes(counts: Counts) -> Iterator[str]:
    for name in counts.names:
        # Single letters are codes, whose case is meant.
        words = [it for it in counts.few_values(name, _FEW_VALUES) if isinstance(it, str) and len(it) > 1]
        spellings: dict[str, str] = {}
        for word in words:
            if (other := spellings.setdefault(word.casefold(), word)) != word:
                first, second = sorted([other, word])
                finding = f"{name!r} has values that differ only in letter case"
                example = f"such as {first!r:.40} and {second!r:.40}"
                yield Message(f"{finding}, {example}; ", Option("convert", "str.lower", name), " joins them")
                break
