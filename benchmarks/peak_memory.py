"""The memory that one contender adds at its peak, watched from outside a process of its own."""

import gc
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from .data import Data
from .harness import jobs_of

READY = "ready to be measured\n"


def peak_added(suite: str, job: str, contender: str, data: Data) -> int:
    command = [sys.executable, "-m", __name__, suite, job, contender, str(data.folder), str(data.scale)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        if READY not in child.stdout:
            raise RuntimeError(f"{contender} could not be set up for {job!r}")
        process = psutil.Process(child.pid)
        lowest, added = _resident(process), 0
        finishing = threading.Thread(target=child.communicate, args=("go\n",))
        finishing.start()
        while finishing.is_alive():
            # From the lowest level so far, since allocators may still be giving back what the setup freed.
            resident = _resident(process) or lowest
            lowest = min(lowest, resident)
            added = max(added, resident - lowest)
            finishing.join(0.001)
    if child.returncode:
        raise RuntimeError(f"{contender} failed on {job!r}")
    return added


def _resident(process: psutil.Process) -> int:
    """Of a process and its children, without mapped files: those are the page cache's."""
    total = 0
    with suppress(psutil.Error):
        for member in process, *process.children(recursive=True):
            memory = member.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def _run_when_told(suite: str, name: str, contender: str, folder: str, scale: str) -> None:
    job, twin = next(
        pair for pair in jobs_of(suite, Data(Path(folder), float(scale))) if pair[0].name == name
    )
    twin.setup()[contender]()
    run = job.setup()[contender]
    gc.collect()
    print(READY, end="", flush=True)
    input()
    run()


if __name__ == "__main__":
    _run_when_told(*sys.argv[1:])
