"""Jobs, and how they are timed and checked."""

import gc
import importlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from .data import Data

OURS = "streament"
SHORTEST_TIMING = 0.02  # seconds; a quicker call is looped
MEBIBYTE = 1 << 20

# Each returns a number or a list of numbers, or None if it has no answer to compare.
Contenders = dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Job:
    """One row of a table.

    setup is not timed. It returns the contenders by name: "streament", its peers, and any floors, which
    are shown for scale but are not rivals. goal is the least ratio of the fastest peer's time to ours.
    """

    name: str
    setup: Callable[[], Contenders]
    goal: float = 1
    most_memory: int | None = None  # bytes that streament may add
    floors: tuple[str, ...] = ()
    tolerance: float = 1e-8


@dataclass
class Result:
    job: Job
    seconds: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def peers(self) -> list[str]:
        """The rivals, fastest first."""
        names = [name for name in self.seconds if name != OURS and name not in self.job.floors]
        return sorted(names, key=self.seconds.__getitem__)


def jobs_of(suite: str, data: Data) -> Iterator[tuple[Job, Job]]:
    """Each job with its tiny twin, which warms up imports, connections and thread pools."""
    jobs = importlib.import_module(f"{__package__}.suites.{suite}").jobs
    return zip(jobs(data), jobs(Data(data.folder, scale=0)), strict=True)


def race(job: Job, twin: Job, repeat: int, with_peers: bool) -> Result:
    """Run the contenders in turn, compare their answers, and keep the best time of each."""
    result = Result(job)
    warm_ups, contenders = twin.setup(), job.setup()
    answers = {}
    for name, run in contenders.items():
        if with_peers or name == OURS or name in job.floors:
            try:
                warm_ups[name]()
                answers[name], result.seconds[name] = _timed(run, 1)
            except Exception as error:
                result.faults.append(f"{name} failed with {error!r}")
    result.faults += _disagreements(answers, job.tolerance)

    # A peer that is far behind another cannot become the fastest, so its first time stands.
    cutoff = max(0.2, 2 * min((result.seconds[name] for name in result.peers()), default=0))
    behind = [name for name in result.peers() if result.seconds[name] > cutoff]
    loops = {name: math.ceil(SHORTEST_TIMING / took) for name, took in result.seconds.items()}
    for _ in range(repeat):
        for name in result.seconds:
            if name not in behind:
                result.seconds[name] = min(result.seconds[name], _timed(contenders[name], loops[name])[1])
    return result


def _timed(run: Callable[[], object], loops: int) -> tuple[object, float]:
    gc.freeze()  # or a contender would pay for walking the inputs of all the others
    start = time.perf_counter()
    for _ in range(loops):
        answer = run()
    seconds = time.perf_counter() - start
    gc.unfreeze()
    return answer, seconds / loops


def _disagreements(answers: dict[str, object], tolerance: float) -> list[str]:
    numbers = {name: np.ravel(np.array(a, float)) for name, a in answers.items() if a is not None}
    ours = numbers.get(OURS)
    return [
        f"{name} answered {theirs}, but {OURS} {ours}"
        for name, theirs in numbers.items()
        if ours is not None and not (theirs.shape == ours.shape and np.allclose(theirs, ours, 0, tolerance))
    ]
