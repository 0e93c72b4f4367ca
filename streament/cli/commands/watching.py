"""The work of `streament watch`: from its options to a monitor, and the loop that feeds it."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import click

from ...base.quantities import as_datetime
from ...containers.chunk import Chunk
from ...counts.accumulator import counts_of
from ...counts.options import parse_options
from ...counts.variables import as_names
from ...errors import import_extra
from ...io.formats.registry import FORMATS
from ...io.formats.time_columns import is_time_name
from ...io.live.follow import Follower, follow
from ...monitor import Above, Below, Drift, Monitor, PrometheusCollector, Rule, Shift
from ...profile import Profile
from ..display.output import progress_bar, say, say_notes
from ..display.watch import JsonLines, LiveView, View
from ..failures import THRESHOLD_PASSED, as_usage_error
from ..options import RuleText, Variable

_DEFAULT_SPAN, _DEFAULT_EVENTS = "1min", 10_000
_MOST_COLUMNS = 12
_SECONDS_ON_A_TERMINAL, _SECONDS_AS_JSON = 1.0, 10.0
_LONGEST_WAIT = 0.2
_WRITER_DELAY = 2 * 10**9  # nanoseconds for which a line may still be on its way


@dataclass
class Settings:
    sources: tuple[str, ...]
    columns: list[Variable] | None
    window: int | str | None
    half_life: int | str | None
    start: Any
    shift: list[RuleText] | None
    above: list[RuleText] | None
    below: list[RuleText] | None
    drift: list[RuleText] | None
    baseline: tuple[str, ...]
    every: int | None
    metrics_port: int | None
    metrics_host: str | None
    as_json: bool
    missing: Any
    reading: dict[str, Any]


def run(settings: Settings) -> int:
    with as_usage_error():
        parse_options(settings.window, settings.half_life)
    rules = _rules(settings)
    groups = [rule.columns + rule.given for rule in rules]
    watched = [names[0] if len(names) == 1 else names for names in groups]
    columns: list[Any] = list(dict.fromkeys([*(settings.columns or ()), *watched]))
    is_live = sys.stdout.isatty() and not settings.as_json
    every = _SECONDS_ON_A_TERMINAL if is_live else _SECONDS_AS_JSON
    if settings.every:
        every = settings.every / 1e9
    with ExitStack() as stack:
        registry = stack.enter_context(_metrics(settings.metrics_host, settings.metrics_port))
        interval = min(every, _LONGEST_WAIT)
        follower = stack.enter_context(
            follow(
                settings.sources, columns or None, start=settings.start, interval=interval, **settings.reading
            )
        )
        first: list[Chunk] = []
        if follower.format is None:
            if "-" not in settings.sources:
                say("note", f"waiting for the first lines of {', '.join(settings.sources)}")
            for chunk in follower:
                if follower.format is not None:
                    first = [chunk]
                    break
        if follower.format is None:
            say("note", "the input ended before it had any lines")
            return 0
        say_notes(follower.notes)
        profile = _profile(settings, follower.variables if columns else _default_columns(follower), follower)
        view = stack.enter_context(LiveView(follower) if is_live else JsonLines(follower))
        monitor = Monitor(profile, rules, view.alerts.append)
        if registry is not None:
            registry.register(PrometheusCollector(monitor))
        _feed(monitor, chain(first, follower), follower, view, every)
    return THRESHOLD_PASSED if any(status.times_fired for status in monitor.status) else 0


def _feed(
    monitor: Monitor[Profile], chunks: Iterator[Chunk], follower: Follower, view: View, every: float
) -> None:
    due = time.monotonic()
    lag = None  # of the log's clock behind the monotonic one
    for chunk in chunks:
        monitor.update(chunk)
        if counts_of(monitor.profile).options.by_time and chunk.times is not None:
            lag = time.monotonic_ns() - int(chunk.times.max())
        elif lag is not None and follower.is_idle:  # silence is time too, or an alert would outlive its cause
            monitor.advance(as_datetime(time.monotonic_ns() - lag - _WRITER_DELAY))
        is_due = time.monotonic() >= due
        if is_due or view.alerts:
            view.show(monitor, is_due)
            due = time.monotonic() + every if is_due else due
    view.show(monitor, True)


def _rules(settings: Settings) -> list[Rule]:
    if bool(settings.drift) != bool(settings.baseline):
        raise click.UsageError(
            "--drift and --baseline go together, as in: --drift path=0.2 --baseline old.log"
        )
    if any(text.given for text in settings.drift or ()):
        raise click.UsageError("--drift compares distributions, so write a joint as A+B and not A|B")
    baseline = _baseline(settings) if settings.drift else None
    with as_usage_error():
        return [
            *(Shift(text.column, given=text.given) for text in settings.shift or ()),
            *(Above(text.column, text.threshold, given=text.given) for text in settings.above or ()),
            *(Below(text.column, text.threshold, given=text.given) for text in settings.below or ()),
            *(Drift(text.column, baseline, text.threshold or 0) for text in settings.drift or ()),
        ]


def _baseline(settings: Settings) -> Profile:
    from ...rollup.inputs import Inputs, require_same_conversions
    from ...rollup.memory import MemoryPlan

    columns = list(dict.fromkeys(text.column for text in settings.drift or ()))
    read = {name for column in columns for name in as_names(column)} | set(settings.reading.get("where", ()))
    reading = {name: it for name, it in settings.reading.items() if name not in ("time", "time_format")}
    reading["convert"] = {name: it for name, it in reading.get("convert", {}).items() if name in read}
    inputs = Inputs(settings.baseline, MemoryPlan(None, exact=False), progress_bar())
    if inputs.saved is not None:
        require_same_conversions(inputs.saved, columns, reading)
    return inputs.profile(columns, reading, None)


def _default_columns(follower: Follower) -> list[Variable]:
    names = follower.columns
    usual = FORMATS[str(follower.format)].usual_columns
    if usual and set(usual) <= set(names):
        return list(usual)
    kept = [name for name in names if name != follower.time and not is_time_name(name)] or names
    if len(kept) > _MOST_COLUMNS:
        say("note", f"watching the first {_MOST_COLUMNS} of {len(kept)} columns; -c names others")
    return list(kept[:_MOST_COLUMNS])


def _profile(settings: Settings, columns: list[Variable], follower: Follower) -> Profile:
    window = settings.window
    if window is None and settings.half_life is None:
        window = _DEFAULT_EVENTS if follower.time is None else _DEFAULT_SPAN
    elif follower.time is None and isinstance(window or settings.half_life, str):
        say("note", "rows are timed as they arrive; --time names a column of times")
    return Profile(
        columns, window=window, half_life=settings.half_life, missing=settings.missing or "category"
    )


@contextmanager
def _metrics(host: str | None, port: int | None) -> Iterator[Any]:
    """The registry that is being served, if one was asked for."""
    if port is None:
        if host is not None:
            raise click.UsageError("--metrics-host needs --metrics-port")
        yield None
        return
    client, host = import_extra("prometheus_client", "prometheus"), host or "127.0.0.1"
    registry = client.CollectorRegistry()
    try:
        server, _ = client.start_http_server(port, host, registry)
    except OSError as error:
        raise click.UsageError(f"cannot serve metrics on {host}, port {port}: {error.strerror}") from None
    say("note", f"metrics are at http://{f'[{host}]' if ':' in host else host}:{server.server_port}/metrics")
    try:
        yield registry
    finally:
        server.shutdown()
        server.server_close()
