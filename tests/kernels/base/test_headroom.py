"""The MemoryError that comes before the machine's or the container's memory runs out."""

import os
import subprocess
import sys

import numpy as np
import pytest

import streament as se
from streament._kernels.base import headroom
from streament.counts import feed

ROWS = 1_500_000


@pytest.fixture
def table():
    return {"status": np.arange(ROWS) % 3, "request": np.arange(ROWS) << 24}


@pytest.fixture
def refuses_once(monkeypatch):
    """At the second look, since the first may come before anything has grown."""
    answers = iter([1 << 40, 0])
    monkeypatch.setattr(headroom, "available_bytes", lambda: next(answers, 1 << 40))
    monkeypatch.setattr(feed, "available_cores", lambda: 1)


def test_the_error_names_the_column_and_leaves_a_prefix(table, refuses_once):
    profile = se.Profile(list(table))
    with pytest.raises(MemoryError, match=r"column 'request' has too many.*memory=.*convert=") as caught:
        profile.update(table)
    counted = caught.value.rows_counted
    assert 0 < counted == profile.total == profile["status"].total == profile["request"].distinct < ROWS


def test_a_budget_that_the_machine_cannot_give_turns_to_a_sketch(table, refuses_once):
    profile = se.Profile(list(table), memory="1000GiB")
    profile.update(table)
    assert (profile.total, profile["status"].exact, profile["request"].exact) == (ROWS, True, False)
    assert profile.entropy("request") == pytest.approx(np.log2(ROWS), abs=0.01)


def make_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return list(headroom.cgroup_headroom(str(root)))


def test_each_limit_above_a_v2_group_counts_and_file_cache_is_free(tmp_path):
    files = {"proc/self/cgroup": "0::/pod/box/job"}
    for group, limit in ("pod", 900), ("pod/box", "max"), ("pod/box/job", 5000):
        files |= {
            f"sys/fs/cgroup/{group}/memory.max": limit,
            f"sys/fs/cgroup/{group}/memory.current": 700,
            f"sys/fs/cgroup/{group}/memory.stat": "anon 650\ninactive_file 30\nactive_file 20",
        }
    assert make_tree(tmp_path, files) == [4350, 250]


def test_a_v1_container_sees_its_own_group_at_the_root(tmp_path):
    files = {
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 1000,
        "sys/fs/cgroup/memory/memory.usage_in_bytes": 900,
        "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 40",
    }
    assert make_tree(tmp_path, files) == [140]


def test_without_control_groups_there_is_no_limit(tmp_path):
    assert make_tree(tmp_path, {}) == []


def test_the_tightest_limit_wins(monkeypatch):
    monkeypatch.setattr(headroom, "cgroup_headroom", lambda root: iter([1 << 60, 5]))
    assert headroom.available_bytes() == 5


@pytest.mark.skipif(os.environ.get("STREAMENT_CHECKED") == "1", reason="the sanitizer keeps freed memory")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_an_address_space_limit_gives_the_same_error_and_a_budget_gets_through():
    script = """
import resource, numpy as np, psutil, streament as se
ids = np.arange(100_000) << 24
se.Histogram(ids, memory="64KiB").entropy()
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (96 << 20), -1))
for memory in None, "1000GiB":
    profile = se.Profile(["id", "flag"], memory=memory)
    try:
        for batch in range(40):
            profile.update({"id": ids + batch, "flag": ids > 0})
    except MemoryError as error:
        print(str(error)[:40], profile.total == profile["id"].distinct > 0)
    else:
        print(profile.total, round(profile.entropy("id"), 1))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["column 'id' has too many distinct values True", "4000000 21.9"]


@pytest.mark.skipif(os.environ.get("STREAMENT_CHECKED") == "1", reason="the sanitizer keeps freed memory")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize("room", [200 << 20, 400 << 20])
def test_the_room_under_an_address_space_limit_is_used(room):
    script = f"""
import resource, numpy as np, psutil, streament as se
histogram, ids = se.Histogram(window=10**9), np.arange(100_000) << 24
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + {room}, -1))
try:
    while True:
        histogram.update(ids := ids + 1)
except MemoryError:
    print(histogram.nbytes)
"""
    # The next table is twice as large, and exists beside the last for a moment.
    assert int(subprocess.check_output([sys.executable, "-c", script])) > room / 3
