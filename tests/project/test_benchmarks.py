"""The benchmark harness checks answers and reports misses. Speed itself is never tested."""

from benchmarks import table
from benchmarks.data import Data
from benchmarks.harness import MEBIBYTE, OURS, Job, Result, race


def test_wrong_answers_and_failures_are_faults():
    contenders = {OURS: lambda: 1.0, "right": lambda: [1.0], "wrong": lambda: 1.001, "broken": lambda: 1 / 0}
    job = Job("job", lambda: contenders)
    assert sorted(fault.split()[0] for fault in race(job, job, 1, True).faults) == ["broken", "wrong"]
    assert race(job, job, 0, False).faults == []


def test_the_ratio_is_to_the_fastest_peer_and_never_to_a_floor():
    job = Job("job", dict, goal=3, most_memory=MEBIBYTE, floors=("floor",))
    row = table.row(Result(job, {OURS: 1, "slow": 9, "quick": 2, "floor": 0.5}), {OURS: 2 * MEBIBYTE})
    assert "| quick 2.00 s | 2.00x | **3x missed**, **1 MiB missed** |" in row


def test_an_input_is_written_once(tmp_path):
    data = Data(tmp_path)
    data.file("input", lambda path: path.write_text("first"))
    assert data.file("input", lambda path: path.write_text("second")).read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["input"]
