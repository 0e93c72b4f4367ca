"""Time streament beside its peers on seeded inputs, check that the answers agree, and print Markdown."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from . import suites, table
from .data import Data
from .harness import OURS, jobs_of, race
from .peak_memory import peak_added

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
TOO_BRIEF_TO_WATCH = 0.005  # seconds; memory is sampled


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    add("--only", default="", metavar="TEXT", help="run the jobs whose name holds this")
    add("--repeat", type=int, default=3, metavar="N", help="timed runs after the first (default: 3)")
    add("--scale", type=float, default=1, metavar="F", help="multiply the number of rows by this")
    add("--data", type=Path, default=Path(__file__).with_name("data"), metavar="DIR", help="cache of inputs")
    add("--no-memory", action="store_true", help="do not measure peak memory")
    add("--no-peers", action="store_true", help="time streament alone")
    add("--prepare", action="store_true", help="only generate the inputs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}")
    return arguments


def run_suite(suite: str, data: Data, arguments: argparse.Namespace) -> list[str]:
    """Print a suite's table, and return its faults."""
    chosen = [pair for pair in jobs_of(suite, data) if arguments.only.lower() in pair[0].name.lower()]
    if arguments.prepare:
        for job, _ in chosen:
            job.setup()
        return []
    if chosen:
        print(table.heading(importlib.import_module(f".{suite}", suites.__name__).__doc__.splitlines()[0]))
    faults = []
    for job, twin in chosen:
        result = race(job, twin, arguments.repeat, with_peers=not arguments.no_peers)
        rival = result.peers()[:1] if job.goal > 1 else []  # only on the main jobs: each takes a process
        watched = [] if arguments.no_memory or result.faults else [OURS, *rival]
        memory = {
            name: peak_added(suite, job.name, name, data)
            for name in watched
            if result.seconds[name] > TOO_BRIEF_TO_WATCH
        }
        print(table.row(result, memory), flush=True)
        faults += [f"{suite}, {job.name}: {fault}" for fault in result.faults]
    return faults


def main() -> None:
    arguments = parse_arguments()
    data = Data(arguments.data.resolve(), arguments.scale)
    print(table.describe_machine(), f"Scale {data.scale:g}, best of {arguments.repeat + 1}.")
    faults = [fault for suite in arguments.suites or SUITES for fault in run_suite(suite, data, arguments)]
    if faults:
        sys.exit("\n".join(["", *faults]))


if __name__ == "__main__":
    main()
