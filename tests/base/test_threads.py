"""How many threads a call may use."""

import os
import threading

import numpy as np
import pytest

import streament as se
from streament.base import cgroups, threads


def v1(folder, quota, period=100_000):
    return {f"cpu/{folder}/cpu.cfs_quota_us": quota, f"cpu/{folder}/cpu.cfs_period_us": period}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """64 cores, with the control groups that are made under tmp_path."""
    monkeypatch.delenv("STREAMENT_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quotas", lambda root: cgroups.cpu_quotas(str(tmp_path)))
    threads._cpu_quota.cache_clear()

    def make(membership, files):
        named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in {"proc/self/cgroup": membership, **named}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    yield make
    threads._cpu_quota.cache_clear()


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, 1),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("0::/", {"cpu.max": "125000 50000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/pod/a:b c", {"pod/cpu.max": "400000 100000", "pod/a:b c/cpu.max": "max 100000"}, 4),
        ("0::/pod/box", {"pod/cpu.max": "400000 100000", "pod/box/cpu.max": "200000 100000"}, 2),
        ("3:cpuset:/other\n2:cpu,cpuacct:/docker/abc\n0::/", v1(".", 200_000), 2),
        ("2:cpuacct,cpu:/a/b", {**v1("a", 1_000_000, 500_000), **v1("a/b", -1)}, 2),
        ("3:cpuset:/a\n2:cpu:/", {**v1(".", -1), **v1("a", 100_000)}, 64),
        ("", {}, 64),
    ],
)
def test_a_cpu_quota_limits_the_cores(machine, membership, files, cores):
    machine(membership, files)
    assert threads.available_cores() == cores


def test_the_quota_is_read_once(machine):
    machine("0::/", {"cpu.max": "200000 100000"})
    first = threads.available_cores()
    machine("0::/", {"cpu.max": "max 100000"})
    assert threads.available_cores() == first == 2


@pytest.mark.usefixtures("machine")
@pytest.mark.parametrize("cap", [1, 3])
def test_the_environment_caps_every_call(tmp_path, monkeypatch, cap):
    (path := tmp_path / "t.csv").write_bytes(b"time,c\n" + b"1700000000,a\n" * 1_000_000)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    monkeypatch.setenv("STREAMENT_THREADS", str(cap))
    for call in (
        lambda: se.scan(path),
        lambda: se.scan(path, threads=8),
        lambda: se.timeline(path, threads=8),
        lambda: se.Histogram(np.zeros(2_000_000, int)),
    ):
        started.clear()
        call()
        assert len(started) == cap - 1


@pytest.mark.parametrize("cap", ["0", "-1", "two", "1.5"])
def test_a_cap_that_is_no_count_is_refused(monkeypatch, cap):
    monkeypatch.setenv("STREAMENT_THREADS", cap)
    with pytest.raises(ValueError, match="STREAMENT_THREADS must be a whole number"):
        threads.available_cores()
