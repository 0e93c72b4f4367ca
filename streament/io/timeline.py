"""Entropy, or another measure, for each span of time."""

import re
from datetime import timedelta
from typing import Literal, Unpack

from ..base.messages import Message, Option
from ..base.names import find_name
from ..base.quantities import parse_span
from ..counts.buckets import Buckets
from ..counts.options import parse_options
from ..errors import DataError
from ..measures import in_base, normalized_entropy
from ..report import Report
from .options import Reading, one_of
from .parallel.progress import Meter, Progress
from .parallel.workers import count_files, thread_count
from .rows.conclusion import conclude
from .rows.parts import Part, read_until_sure
from .rows.plan import Plan
from .rows.request import Columns, parse_request
from .rows.times import Timing
from .sources.globs import Sources, expand

MEASURES = ("entropy", "normalized", "distinct", "top_share", "drift")
_SECOND = 10**9
_SERIALS = range(25_569 * _SECOND, 60_000 * _SECOND)  # 1970 to 2064, if they were a spreadsheet's days
_FROM_SERIAL = "lambda day: (float(day) - 25569) * 86400"
_YEARS = range(1678 * _SECOND, 2101 * _SECOND)
_MONTHS = range(167_800 * _SECOND, 210_100 * _SECOND)


def timeline(
    source: Sources,
    columns: Columns = None,
    *,
    every: str | timedelta = "1min",
    measure: str = "entropy",
    missing: Literal["category", "drop"] = "category",
    base: float = 2,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[Reading],
) -> Report:
    """A report with a row for each span of time: its `start` in UTC, its `rows`, and each variable's measure.

    `measure` is "entropy", "normalized", "distinct", "top_share" or "drift", the JS divergence from the
    bucket before less what chance gives. Rows and files may come in any order. An empty bucket has None.
    A tuple of columns is reported as "a+b". The other arguments are as for `scan` and `read`.

    >>> import io
    >>> timeline(io.BytesIO(b"time,ip\\n0,a\\n1,b\\n60,a\\n"), ["ip"], time="time")["ip"]
    [1.0, 0.0]
    """
    span, unit, workers = parse_span(every), in_base(1.0, base), thread_count(threads)
    if span % 1000:
        raise ValueError(Message(Option("every"), f" must be a whole number of microseconds, not {every!r}"))
    one_of("measure", measure or "", MEASURES)
    drop_missing = parse_options(missing=missing).missing == "drop"
    request, sources = parse_request(columns, options), expand(source)

    def count(plan: Plan, parts: list[Part]) -> Report:
        meter.restart()
        plan = _without_clock(plan.with_times(Timing.ANY_ORDER, sources[0].name))
        buckets = Buckets(plan.variables, span, drop_missing)
        notes, _ = conclude(plan, count_files(plan, parts, buckets, workers, meter))
        _refuse_calendar_numbers(plan, buckets)
        return _report(plan, buckets, measure, unit, notes)

    with Meter(progress, sources) as meter:
        return read_until_sure(sources, request, count)


def _without_clock(plan: Plan) -> Plan:
    """Unless it was asked for, the time is no variable of its own timeline."""
    variables = list(dict.fromkeys(plan.variables))
    if plan.request.variables is None and plan.time is not None and len(variables) > 1:
        clock = find_name(plan.time, plan.columns)
        variables = [name for name in variables if name != clock]
    return plan.with_variables(variables)


def _refuse_calendar_numbers(plan: Plan, buckets: Buckets) -> None:
    """Numbers that count days, years or months would pass for seconds since 1970."""
    name = str(plan.time)
    if plan.options.time_format or find_name(name, list(plan.options.convert)):
        return
    is_named_so = re.search("(?i)date|year|month|period", name) is not None
    for numbers, applies, meaning, remedy in (
        (_SERIALS, True, "a spreadsheet's day numbers", Option("convert", _FROM_SERIAL, name)),
        (_YEARS, is_named_so, "years", Option("time_format", "%Y")),
        (_MONTHS, is_named_so, "months", Option("time_format", "%Y%m")),
    ):
        if applies and buckets.earliest in numbers and buckets.latest in numbers:
            advice = Message("pass ", remedy, ", or for seconds ", Option("convert", "float", name))
            raise DataError(Message(f"the times in {name!r} look like {meaning}; ", advice))


def _report(plan: Plan, buckets: Buckets, measure: str, unit: float, notes: list[str]) -> Report:
    measured = []
    for series in buckets.series:
        summaries = series.counts.summarize(buckets.numbers, buckets.drop_missing)
        if measure == "drift":
            measured.append([None if bits is None else bits * unit for bits in buckets.drifts(series)])
        else:
            measured.append(_measured(summaries, measure, unit))
    names = [it if isinstance(it, str) else "+".join(it) for it in plan.variables]
    return Report(
        ["start", "rows", *(f"{name}_{measure}" if name in ("start", "rows") else name for name in names)],
        zip(buckets.starts(), [rows for rows, *_ in summaries], *measured, strict=True),
        notes,
    )


def _measured(
    summaries: list[tuple[int, int, int, int, float]], measure: str, unit: float
) -> list[float | None]:
    if measure == "entropy":
        return [bits * unit if total else None for _, total, _, _, bits in summaries]
    if measure == "distinct":
        return [distinct or None for _, _, distinct, _, _ in summaries]
    if measure == "top_share":
        return [top / total if total else None for _, total, _, top, _ in summaries]
    return [normalized_entropy(bits, distinct) if distinct else None for _, _, distinct, _, bits in summaries]
