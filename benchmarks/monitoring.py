"""Trials of monitoring that are no race: cost, exactness, memory, false alerts and attacks.

The races are the suite `windows`. Run these as: python -m benchmarks.monitoring [TRIAL ...]
"""

import argparse
import gc
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

import streament as se

from . import table
from .data import seeded, zipf

WINDOW = 10_000
START = 1_600_000_000
Draw = Callable[[np.random.Generator, int], np.ndarray]
STREAMS: dict[str, Draw] = {
    "uniform, 100 values": lambda random, rows: random.integers(100, size=rows),
    "uniform, 100,000 values": lambda random, rows: random.integers(100_000, size=rows),
    "Zipf 1.0, 10,000 values": lambda random, rows: zipf(random, 10_000, rows),
    "Zipf 1.2, 200,000 values": lambda random, rows: zipf(random, 200_000, rows, 1.2),
}
KINDS = [{"window": WINDOW}, {"window": "10s"}, {"half_life": WINDOW // 5}, {"half_life": "2s"}]


def spelt(options: dict) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title: str, *names: str) -> None:
    print(f"\n### {title}\n")
    row(*names)
    row(*["---"] * len(names))


def cost(scale: float) -> None:
    """Each call is timed alone, so the figures include one reading of the clock."""
    heading(
        "Monitor.add of three text columns, in µs", "", "mean", "median", "p99", "p99.9", "p99.99", "most"
    )
    random, rows = seeded("cost"), round(500_000 * scale)
    columns = [zipf(random, distinct, rows).tolist() for distinct in (200_000, 10_000, 8)]
    records = [
        {"ip": f"10.{ip}", "path": f"/page/{path}", "status": str(status)}
        for ip, path, status in zip(*columns, strict=True)
    ]
    baseline = {f"10.{ip}": 1 + 10**6 // (ip + 1) for ip in range(200_000)}
    names, shifts = list(records[0]), [se.Shift(name) for name in records[0]]
    adds = {
        "an empty call": lambda: len,
        "Profile.add alone": lambda: se.Profile(names, window=WINDOW).add,
        "three Shifts": lambda: se.Monitor(se.Profile(names, window=WINDOW)).add,
        "three Shifts, wall clock": lambda: se.Monitor(se.Profile(names, window="10ms"), on_alert=[]).add,
        "three Shifts, decay": lambda: se.Monitor(se.Profile(names, half_life=WINDOW // 5)).add,
        "and Drift from 200,000 values": lambda: (
            se.Monitor(se.Profile(names, window=WINDOW), [*shifts, se.Drift("ip", baseline)]).add
        ),
    }
    gc.freeze()
    for name, make in adds.items():
        add, clock, stamps = make(), time.perf_counter_ns, []
        for record in records:
            add(record)
            stamps.append(clock())
        took = np.diff(stamps) / 1000
        row(name, *(f"{it:.2f}" for it in (took.mean(), *np.percentile(took, [50, 99, 99.9, 99.99, 100]))))


def exactness(scale: float) -> None:
    heading("A window after many events", "events", "window", "fresh count", "equal", "then constant")
    random, window, events = seeded("exactness"), se.Histogram(window=WINDOW), 0
    block = zipf(random, 5000, 1_000_000)
    while events < 1e9 * scale:
        # Reading between small updates keeps the running sum in use, where a large one recomputes it.
        values = np.roll(block, random.integers(len(block))) + events // 10**7
        for start in range(0, len(values), 500):
            window.update(values[start : start + 500])
            bits = window.entropy()
        events += len(values)
    fresh = se.Histogram(values[-WINDOW:])
    equal = bits == fresh.entropy() and window.to_dict() == Counter(values[-WINDOW:].tolist())
    for _ in range(WINDOW):
        window.add(0)
        last = window.entropy()
    row(f"{events:,}", bits.hex(), fresh.entropy().hex(), equal, last)


def memory(scale: float) -> None:
    heading(
        "Ever-new values, in MiB", "", "counts, first tenth", "counts, last tenth", "process, growth between"
    )
    process, batches = psutil.Process(), max(10, round(200 * scale))
    for options in KINDS:
        monitor = se.Monitor(se.Histogram(**options), on_alert=[])
        sizes = []
        for batch in range(batches):
            values = np.arange(100_000) + batch * 100_000
            monitor.update(values, times=START + values / 1000)
            sizes.append((monitor.profile.nbytes, process.memory_info().rss))
        first, last = (np.max(part, axis=0) / 2**20 for part in np.array_split(sizes, 10)[::9])
        row(
            f"{spelt(options)}, {batches / 10:g}M events",
            *(f"{it:.1f}" for it in (first[0], last[0], last[1] - first[1])),
        )


def firings(monitor: se.Monitor) -> list[int]:
    return [status.times_fired for status in monitor.status]


def false_alerts(scale: float) -> None:
    events = round(10_000_000 * scale)
    heading(f"False alerts in {events:,} events, window={WINDOW}", "stream", "Shift", "Drift at 0.02")
    for name, draw in STREAMS.items():
        random = seeded(name)
        rules = [se.Shift(), se.Drift(se.Histogram(draw(random, 1_000_000)), 0.02)]
        monitor = se.Monitor(se.Histogram(window=WINDOW), rules, [])
        monitor.update(draw(random, events))
        row(name, *firings(monitor))


def swings(scale: float) -> None:
    windows = round(250 * scale)
    heading(f"False alerts in {windows:,} windows of time", "events a window", "", "Shift", "Drift at 0.05")
    volumes = {
        "about 15": np.full(windows, 15),
        "100 to 10,000, in a cycle of 200 windows": 1000 * 10 ** np.sin(np.arange(windows) * np.pi / 100),
        "0 to 10,000, jumping every 25 windows": np.resize(
            np.repeat([1000, 10_000, 30, 0, 3000], 25), windows
        ),
    }
    for name, rates in volumes.items():
        random = seeded(name)
        starts = np.repeat(np.arange(windows), random.poisson(rates))
        times = START + 10 * np.sort(starts + random.random(len(starts)))
        columns = {stream: draw(random, len(times)) for stream, draw in STREAMS.items()}
        rules = [*map(se.Shift, STREAMS)]
        rules += [se.Drift(stream, draw(random, 1_000_000), 0.05) for stream, draw in STREAMS.items()]
        for options in KINDS[1::2]:
            monitor = se.Monitor(se.Profile(list(STREAMS), **options), rules, [])
            monitor.update(columns, times=times)
            row(name, spelt(options), *np.reshape(firings(monitor), (2, -1)).sum(axis=1))


def attacks(scale: float) -> None:
    trials = max(1, round(5 * scale))
    heading(
        f"20% of the traffic for three windows, {trials} trials of each of the four kinds of window",
        *("stream", "attack", "fired once and resolved", "most events to fire", "first driver is the flood"),
    )
    for name, draw in STREAMS.items():
        for attack in "flood", "scan":
            random, good, named, slowest = seeded(name + attack), 0, 0, 0
            for options in KINDS * trials:
                values, alerts = draw(random, 40 * WINDOW), []
                start = 30 * WINDOW + random.integers(WINDOW)
                hit = start + np.flatnonzero(random.random(3 * WINDOW) < 0.2)
                values[hit] = -1 if attack == "flood" else -hit
                monitor = se.Monitor(se.Histogram(**options), on_alert=alerts.append)
                monitor.update(values, times=START + np.arange(len(values)) / 1000)
                if [alert.state for alert in alerts] == ["firing", "resolved"] and alerts[0].position > start:
                    good, slowest = good + 1, max(slowest, alerts[0].position - start)
                    named += alerts[0].drivers[0].value == -1
            row(name, attack, f"{good} of {4 * trials}", f"{slowest:,}", named if attack == "flood" else "")


def following(scale: float) -> None:
    heading("follow", "lines a second, into three Shifts", "CPU while idle")
    rows = round(1_000_000 * scale)
    line = '10.0.0.{0} - - [04/Jan/2020:10:00:00 +0000] "GET /{0} HTTP/1.1" 200 5 "-" "curl"\n'.format
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "access.log")).write_text("".join(map(line, zipf(seeded("log"), 250, rows))))
        monitor = se.Monitor(se.Profile(["ip", "path", "status"], window=WINDOW))
        with se.follow(path, monitor.profile.columns, start="beginning") as follower:
            began = time.perf_counter()
            while monitor.position < rows:
                monitor.update(next(follower))
            idle, cpu = time.perf_counter(), time.process_time()
            for _ in range(10):
                monitor.update(next(follower))
            row(
                f"{rows / (idle - began):,.0f}",
                f"{(time.process_time() - cpu) / (time.perf_counter() - idle):.2%}",
            )


TRIALS = {
    trial.__name__: trial for trial in (cost, exactness, memory, false_alerts, swings, attacks, following)
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.monitoring", description=__doc__)
    parser.add_argument(
        "trials", nargs="*", metavar="TRIAL", help=f"any of {', '.join(TRIALS)} (default: all)"
    )
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply the sizes by this")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.trials if name not in TRIALS]:
        parser.error(f"there is no trial {unknown[0]!r}; choose from {', '.join(TRIALS)}")
    print(table.describe_machine())
    for name in arguments.trials or TRIALS:
        TRIALS[name](arguments.scale)


if __name__ == "__main__":
    main()
