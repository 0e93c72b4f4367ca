"""Sources that are added to a state, less what the state has already."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..base.messages import Message, Option, counted, listed
from ..counts.counts import Counts
from ..counts.snapshots import retract
from ..errors import DataError
from ..io.parallel.progress import Progress
from ..io.rows.request import Resumption
from ..io.rows.statistics import ReadStatistics
from ..io.scan import Scan
from ..io.sources.files import LocalFile, Source
from ..io.sources.order import rotation_age, without_compression
from ..io.sources.position import SAMPLE_BYTES
from ..state.provenance import UNKNOWN, Place, Provenance
from ..state.steps import FUNCTION
from .inputs import Inputs
from .memory import MemoryPlan
from .states import add, load_counts, merged, require_alike, warn_of_overlap
from .surveys import PlaceIndex, Survey, unfinished_rotations

_GROWING_FOR = 3600 * 10**9  # nanoseconds after its last change, in which a file's last line may be cut short
_NOTES_KEPT, _NAMES_SHOWN = 20, 5
_WAITS = "the last record is cut short, and waits for the next merge"


class Additions(Inputs):
    """The caller holds the state's lock, from before the sources are listed. `notes` are of this run only."""

    def __init__(self, sources: Sequence[str], into: str, plan: MemoryPlan, progress: Progress, again: bool):
        super().__init__(sources, plan, progress)
        self._into, self._again = into, again
        if os.path.exists(into) and os.path.getsize(into):
            self.states.insert(0, into)
        self._passed: list[str] = []
        self._notes: list[str] = []

    @property
    def notes(self) -> list[str]:
        if not self._passed:
            return self._notes
        names = listed(self._passed, _NAMES_SHOWN)
        passed = f"passed over {counted(len(self._passed), 'source')} whose rows {self._into} has ({names}); "
        return [Message(passed, Option("again"), " adds them all the same"), *self._notes]

    @cached_property
    def saved(self) -> Counts | None:
        if not self.states:
            return None
        first, *others = self.states
        total = merged([first], self._plan)
        total.notes = total.notes[-_NOTES_KEPT:]
        own = total.provenance.loaded_from
        if first == self._into:  # or the record would grow with every version of the state itself
            total.provenance = total.provenance._replace(loaded_from=None)
        else:
            total.provenance = total.provenance.united(UNKNOWN)
        for path in others:
            more, what = load_counts(path), f"{path} with {first}"
            if not self._again and (
                more.provenance.loaded_from == own or self._has(total.provenance, more, path)
            ):
                require_alike(total, more, what)
                self._passed.append(path)
                continue
            if not self._again:
                warn_of_overlap(total, more, what)
            add(total, more, self._plan, what)
        return total

    def _has(self, record: Provenance, state: Counts, path: str) -> bool:
        theirs, states = state.provenance, set(record.states)
        if theirs.loaded_from in states:
            return True
        ours = {place.position: place for place in record.earlier_places + record.places}
        known = theirs.earlier_places + theirs.places
        shared = {it for it in known if it.position in ours and it.agrees_with(ours[it.position])}
        if not shared and states.isdisjoint(theirs.states):
            return False
        if not shared.issuperset(theirs.places) or theirs.rows != state.total:
            cause = f"{self._into} has some of the rows of {path} already, and they cannot be told apart"
        elif any(step.operation == FUNCTION for steps in record.filters | theirs.filters for step in steps):
            cause = f"{self._into} has read the files of {path}, but a function may have chosen other rows"
        else:
            return True
        raise DataError(Message(f"{cause}; add only what is new, or pass ", Option("again")))

    def _scan(self, columns: Any, threads: int | None, target: str | None = None, **options: Any) -> Counts:
        state = self.saved
        record = UNKNOWN if state is None or self._again else state.provenance
        surveys = self._surveys(record)
        starts = self._starts(surveys, record)
        self._passed += [it.source.name for it in surveys if it.source not in starts and it.is_named]
        if state is not None:
            for survey in surveys:
                if survey.source in starts and _is_cut_first_line(survey, columns, target, options):
                    del starts[survey.source]
                    self._notes.append(f"{survey.source.name}: {_WAITS}")
        self.files = [*starts, *(source for source in self.files if not source.size)]
        if state is not None and not self.files:
            return state.empty_like()
        can_retract = state is not None and state.is_exact() and not state.store.is_float
        surveys = [survey for survey in surveys if survey.source in starts]
        resumptions = {it.source.name: _resumption(it, starts[it.source], can_retract) for it in surveys}
        scan = self._new_scan(columns, target, options)
        scan.request = scan.request._replace(resumptions=resumptions)
        added = self._run(scan, threads)
        files = {file.name: file for file in scan.statistics}
        self._record_ends(added, [(survey, files[survey.source.name]) for survey in surveys])
        if state is not None:
            retract(state, added.names, [row for file in files.values() for row in file.retracted])
            state.provenance = state.provenance.read_on_from([it for it in starts.values() if it])
        return added

    def _surveys(self, record: Provenance) -> list[Survey]:
        """Of the files that can be read twice, and of rotations that hold the rest of a log."""
        index = PlaceIndex(record.earlier_places + record.places)
        surveys = {source: index.survey(source) for source in self.files if source.size}
        logs = [it for it in self.files if isinstance(it, LocalFile) and it.can_reopen]
        paths = {os.path.realpath(log.path) for log in logs}
        unfinished = PlaceIndex(record.places)
        for log in logs:
            if record.places and not (log in surveys and surveys[log].held):
                for rotation in unfinished_rotations(log, unfinished):
                    if (path := os.path.realpath(rotation.name)) not in paths:
                        paths.add(path)
                        surveys[rotation] = index.survey(rotation)._replace(is_named=False)
        return list(surveys.values())

    def _starts(self, surveys: list[Survey], record: Provenance) -> dict[Source, Place | None]:
        """The files that have something new, each with the place where that starts."""
        if self._again:
            return dict.fromkeys(survey.source for survey in surveys)
        starts: dict[Source, Place | None] = {}
        surveys = _without_copies(surveys)
        # Only one file can be what a place was in, and one that still ends there is it.
        ends = {survey.end.position for survey in surveys}
        unclaimed = {place for place in record.places if place.position not in ends}
        places = set(record.places)
        for survey in surveys:
            if at_end := [place for place in survey.held if place.offset == survey.end.offset]:
                if all(place.waiting and place in places for place in at_end):
                    starts[survey.source] = at_end[0]
                continue
            start = next((place for place in reversed(survey.held) if place in unclaimed), None)
            starts[survey.source] = start
            if start is not None:
                unclaimed.remove(start)
                self._notes.append(
                    f"{survey.source.name}: passed over {start.offset:,} bytes that were added before"
                )
            if not survey.is_named:
                self._notes.append(
                    f"{survey.source.name}: read too, as the log was rotated since the last time"
                )
        return starts

    def _record_ends(self, added: Counts, files: list[tuple[Survey, ReadStatistics]]) -> None:
        ends = {}
        for survey, file in files:
            if file.position not in (None, survey.end.position):
                raise DataError(f"{file.name} was changed while it was being read; read it again")
            if file.rows:
                ends[survey.end._replace(waiting=file.waiting)] = file.position
            if file.waiting:
                self._notes.append(f"{file.name}: {_WAITS}")
        surveyed = set(ends.values())
        piped = [place for place in added.provenance.places if place.position not in surveyed]
        added.provenance = added.provenance._replace(places=(*ends, *piped))


def _may_grow(survey: Survey) -> bool:
    changed = survey.source.modified
    return not survey.is_compressed and changed is not None and time.time_ns() - changed < _GROWING_FOR


def _is_cut_first_line(survey: Survey, columns: Any, target: str | None, options: dict[str, Any]) -> bool:
    """Half a line does not show the format, so it cannot be read as the state's files were."""
    if survey.has_line_end or not _may_grow(survey):
        return False
    try:
        Scan([survey.source], columns, target, options).run(threads=1, progress=None)
    except ValueError:
        return True
    return False


def _resumption(survey: Survey, start: Place | None, can_retract: bool) -> Resumption:
    offset, waiting = (start.offset, start.waiting) if start else (0, 0)
    return Resumption(offset, waiting, can_retract, _may_grow(survey))


def _without_copies(surveys: list[Survey]) -> list[Survey]:
    """Leave out each file whose whole content is the start of another."""
    by_end: dict[Place, list[Survey]] = {}
    for survey in surveys:
        twins = by_end.setdefault(survey.end, [])
        if not any(_is_copy(survey, twin) for twin in twins):
            twins.append(survey)
    if len(by_end) > 1:
        index = PlaceIndex(end for end in by_end if end.offset)
        for survey in surveys:
            for end in index.held_by(survey.source, below=survey.end.offset):
                by_end[end] = [shorter for shorter in by_end[end] if not _is_copy(shorter, survey)]
    kept = {survey.source for twins in by_end.values() for survey in twins}
    return [survey for survey in surveys if survey.source in kept]


def _is_copy(survey: Survey, other: Survey) -> bool:
    """A few lines may be the same by chance, as in the parts of a table, so their names must agree too."""
    first, second = (without_compression(os.path.realpath(it.source.name)) for it in (survey, other))
    are_rotations = rotation_age(first, second) is not None or rotation_age(second, first) is not None
    return survey.end.offset >= SAMPLE_BYTES or first == second or are_rotations
