"""One pass over files, on all cores, into a Profile."""

from typing import Any

from ..base.names import find_name
from ..counts.variables import Variables
from ..profile import Profile
from .options import Reading, ReadOptions, texts
from .parallel.budget import count_within_budget
from .parallel.progress import Meter, Progress
from .parallel.ranges import Part
from .parallel.workers import count_all, open_parts, thread_count
from .rows.request import Columns, Request
from .rows.statistics import Tally, conclude, has_parquet, refuse_text_among_typed
from .sources.files import Sources, expand, rotations_in_order

_COUNTING_OPTIONS = ("pairs", "window", "half_life", "memory", "missing")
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
    workers = thread_count(threads)
    profile, request, parts = prepare(source, columns, target, options)
    meter = Meter(progress, [part.source for part in parts])
    one_pass = None if profile._options.memory is None else count_within_budget
    profile, tallies = count_all(parts, request, profile, workers, meter, profile._ordered, one_pass)
    return annotate(profile, request, tallies)


def prepare(
    source: Sources, columns: Columns, target: str | None, options: dict[str, Any]
) -> tuple[Profile, Request, list[Part]]:
    """The empty profile, the request and the whole files of a scan. `options` are as for `scan`."""
    counting = {name: value for name, value in options.items() if name in _COUNTING_OPTIONS}
    if unknown := options.keys() - Reading.__optional_keys__ - counting.keys():
        known = ", ".join([*_COUNTING_OPTIONS, *Reading.__annotations__])
        raise TypeError(f"unknown option {min(unknown)}=; there are target, threads, progress, {known}")
    reading = ReadOptions({name: value for name, value in options.items() if name not in counting})
    request = Request(columns, reading, texts("target", target))
    sources = expand(source)
    if counting.get("window") is not None or counting.get("half_life") is not None:
        sources = rotations_in_order(sources)
    parts = open_parts(sources, request)
    try:
        convert = {
            name: function
            for key, function in reading.convert.items()
            if (name := find_name(key, request.named)) in request.columns
        }
        if callable(budget_for := counting.get("memory")):  # the command line's default
            counting["memory"] = budget_for(Variables(request.variables, target, options.get("pairs", False)))
        profile = Profile(request.variables, target=target, convert=convert or None, **counting)
        request.columns = list(profile.columns)
        if profile._timed:
            request.require_times(sources[0].name)
        else:
            request.time = None
    except BaseException:
        for part in parts:
            part.close()
        raise
    return profile, request, parts


def annotate(profile: Profile, request: Request, tallies: list[Tally]) -> Profile:
    """Give a counted profile its notes, from the tallies of whole files."""
    notes, skipped = conclude(request, tallies, stacklevel=4)
    if has_parquet(tallies):
        stored = zip(profile._variables.stored, profile._store.dictionaries, strict=True)
        refuse_text_among_typed(pair for pair in stored if pair[0] not in profile._convert)
    profile.notes = [*notes, *_case_notes(profile), *profile.notes]
    profile.skipped += skipped
    return profile


def _case_notes(profile: Profile) -> list[str]:
    notes = []
    for name in profile.columns:
        histogram = profile[name]
        if not (histogram.exact and 1 < histogram.distinct <= _FEW_VALUES):
            continue
        spellings: dict[str, str] = {}
        for value in histogram.to_dict():
            # Single letters are codes, whose case is meant.
            if isinstance(value, str) and len(value) > 1:
                other = spellings.setdefault(value.casefold(), value)
                if other != value:
                    first, second = sorted([other, value])
                    notes.append(
                        f"{name!r} has values that differ only in letter case, such as {first!r:.40} and "
                        f"{second!r:.40}; convert={{{name!r}: str.lower}} joins them"
                    )
                    break
    return notes
