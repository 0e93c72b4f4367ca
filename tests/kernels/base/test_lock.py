"""A fork waits for the threads that hold a lock, and must not keep them from finishing."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, threading, time
import streament as se

def log(value):
    inside.set()
    time.sleep(0.1)
    logging.getLogger("other")
    return value

class Value:
    def __hash__(self):
        return log(1)

profile = se.Profile(["a"], window=100, convert={"a": log})
monitor, histogram, inside = se.Monitor(profile), se.Histogram(), threading.Event()
histogram.add(1)
import logging

thread = threading.Thread(target=lambda: %s)
thread.start()
inside.wait()
if (child := os.fork()) == 0:
    monitor.add({"a": 2})
    histogram.add(2)
    os._exit(0)
thread.join()
print(os.waitpid(child, 0)[1], profile.total + histogram.total)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "call",
    [
        'monitor.add({"a": 1})',
        'monitor.update({"a": [1]})',
        'profile.update({"a": [1]})',
        "histogram.update([Value()])",
    ],
)
def test_a_fork_while_another_thread_logs(call):
    command = [sys.executable, "-W", "ignore", "-c", SCRIPT % call]
    assert subprocess.check_output(command, text=True, timeout=20) == "0 2\n"
