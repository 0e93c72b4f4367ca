"""Failed allocations, Ctrl-C, leaks and stated limits: each ends in a clear error and a sound state."""

import gc
import gzip
import itertools
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import streament as se
from streament._kernels.base.memory import fail_allocation
from streament._kernels.stores import deferring
from streament._kernels.values.arena import Arena
from streament.counts import feed

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
watches_process_memory = pytest.mark.skipif(
    sys.platform != "linux" or os.environ.get("STREAMENT_CHECKED") == "1",
    reason="needs RLIMIT_AS, and an allocator without a sanitizer",
)

ROWS = 4500
NUMBERS = np.random.default_rng(0).integers(0, 2500, ROWS) << 20
TABLE = {
    "x": NUMBERS,
    "y": np.array([f"a rather long value {n % 700}" for n in range(ROWS)]),
    "z": NUMBERS % 3,
}
SHAPES = [("x",), ("x", "y"), ("x", "y", "z")]


@pytest.fixture
def all_paths(monkeypatch):
    """Backlogs and threads begin at small sizes."""
    before = deferring.set_large(40)
    monkeypatch.setattr(feed, "VALUES_PER_THREAD", 1000)
    monkeypatch.setattr(feed, "available_cores", lambda: 2)
    yield
    deferring.set_large(before)


def each_failure(prepare, act):
    """Fail each allocation of `act` in turn. Yields what `prepare` made, and the error if one came out."""
    for nth in itertools.count(1):
        subject, error = prepare(), None
        fail_allocation(nth)
        try:
            act(subject)
        except MemoryError as caught:
            error = caught
        finally:
            unreached = fail_allocation(0)
        if unreached:
            assert nth > 1
            return
        yield subject, error


def rows_of(names, start=0, stop=ROWS):
    return list(zip(*(TABLE[name][start:stop].tolist() for name in names), strict=True))


def filled(names, stop=ROWS, **options):
    profile = se.Profile([names], **options)
    for start in range(0, stop, 900):
        profile.update({name: TABLE[name][start : min(start + 900, stop)] for name in names})
    return profile


def assert_holds(profile, names, rows):
    joint = Counter(rows)
    bits = sum(count / len(rows) * math.log2(len(rows) / count) for count in joint.values())
    assert (profile.total, profile.entropy(names)) == (len(rows), pytest.approx(bits, abs=1e-9))
    assert profile[names[0]].to_dict() == Counter(row[0] for row in rows)
    assert len(names) == 1 or profile[names].to_dict() == joint


@pytest.mark.usefixtures("all_paths")
@pytest.mark.parametrize("names", SHAPES, ids="+".join)
class TestEachAllocationFails:
    @pytest.mark.parametrize("window", [None, 300])
    def test_update(self, names, window):
        for profile, error in each_failure(
            lambda: se.Profile([names], window=window), lambda profile: profile.update(TABLE)
        ):
            counted = error.rows_counted if error else ROWS
            profile.add(last := rows_of(names, 0, 1)[0])
            assert_holds(profile, names, [*rows_of(names, 0, counted), last][-(window or ROWS + 1) :])

    def test_decay(self, names):
        for profile, error in each_failure(
            lambda: se.Profile([names], half_life=20), lambda profile: profile.update(TABLE)
        ):
            twin = filled(names, error.rows_counted if error else ROWS, half_life=20)
            assert (profile.total, profile.entropy(names)) == pytest.approx((twin.total, twin.entropy(names)))

    def test_add(self, names):
        def add_all(subject):
            for row in rows_of(names, 0, 200):
                subject[0].add(row)
                subject[1].append(row)

        for (profile, added), _ in each_failure(lambda: (se.Profile([names]), []), add_all):
            assert_holds(profile, names, added)

    def test_merge(self, names):
        for (ours, theirs), error in each_failure(
            lambda: (filled(names, 1000), filled(names, 2000)), lambda sides: sides[0].merge(sides[1])
        ):
            assert_holds(ours, names, rows_of(names, 0, 1000) + rows_of(names, 0, 0 if error else 2000))
            assert_holds(theirs, names, rows_of(names, 0, 2000))

    @pytest.mark.parametrize(
        "read",
        [se.Profile.copy, se.Profile.summary, lambda profile: pickle.loads(pickle.dumps(profile))],
        ids=["copy", "summary", "pickle"],
    )
    def test_a_read_changes_nothing(self, names, read):
        for profile, _ in each_failure(lambda: filled(names, 2000), read):
            assert_holds(profile, names, rows_of(names, 0, 2000))

    def test_a_read_that_counts_a_backlog(self, names):
        if len(names) == 3:
            pytest.skip("only columns and pairs have backlogs")
        for profile, _ in each_failure(lambda: filled(names), lambda profile: profile.entropy(names)):
            profile.update(TABLE)
            assert_holds(profile, names, 2 * rows_of(names))

    def test_a_clock_that_moves(self, names):
        def prepare():
            profile = se.Profile([names], window=f"{ROWS}s")
            profile.update(TABLE, times=np.arange(ROWS))
            return profile

        def advance(profile):
            profile.advance(2 * ROWS - 401)
            profile.advance(2 * ROWS - 201)

        for profile, _ in each_failure(prepare, advance):
            profile.advance(2 * ROWS - 201)
            assert_holds(profile, names, rows_of(names)[-200:])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_scan_survives_each_failed_allocation_or_says_so(tmp_path, monkeypatch, threads):
    monkeypatch.setattr("streament.io.parallel.ranges.SMALLEST_RANGE", 1 << 14)
    rows = [(str(x), y) for x, y in rows_of(("x", "y"))]
    (path := tmp_path / "t.csv").write_text("x,y\n" + "".join(f'{x},"{y}"\n' for x, y in rows))
    for results, error in each_failure(
        list, lambda results: results.append(se.scan(path, [("x", "y")], threads=threads))
    ):
        if error is None:
            assert_holds(results[0], ("x", "y"), rows)


def test_work_goes_on_without_threads(tmp_path, monkeypatch, all_paths):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    (tmp_path / "plain").write_bytes(data := b"c\n" + b"a\nb\n" * 2_000_000)
    (tmp_path / "packed").write_bytes(gzip.compress(data, 1))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert se.Histogram(NUMBERS).to_dict() == Counter(NUMBERS.tolist())
    for name in "plain", "packed":
        assert se.scan(tmp_path / name, threads=2)["c"].to_dict() == {"a": 2_000_000, "b": 2_000_000}


def test_rows_without_weight_do_not_shift_the_weights_of_later_batches(all_paths):
    pa = pytest.importorskip("pyarrow")
    table = pa.table({"v": pa.chunked_array([np.zeros(4000, int), np.ones(3, int)])})
    profile = se.Profile(["v"])
    profile.update(table.to_reader(), np.repeat([1, 0, 5], [2000, 2000, 3]))
    assert profile["v"].to_dict() == {0: 2000, 1: 15}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
class TestCtrlC:
    """A signal that comes early in a long call is obeyed before the work is done."""

    def interrupted(self, call, after=0.002):
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, after)
            with pytest.raises(KeyboardInterrupt):
                call()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    def test_a_merge_changes_neither_side(self):
        ours, theirs = se.Histogram([1]), se.Histogram.from_counts(np.ones(2_000_000, int))
        self.interrupted(lambda: ours.merge(theirs))
        assert (ours.to_dict(), theirs.total) == ({1: 1}, 2_000_000)
        assert ours.merge(theirs).distinct == 2_000_000

    def test_a_read_that_catches_up_loses_nothing(self):
        histogram = se.Histogram(np.arange(2_000_000) << 20)
        self.interrupted(lambda: histogram[0])
        assert (histogram[1 << 20], histogram.distinct, histogram.total) == (1, 2_000_000, 2_000_000)

    def test_a_scan_leaves_no_thread(self, tmp_path):
        (path := tmp_path / "t.csv").write_bytes(b"c\n" + b"a\nb\n" * 1_000_000)
        before = threading.active_count()
        self.interrupted(lambda: se.scan([path] * 3000, threads=2), after=0.2)
        assert threading.active_count() == before


def test_a_copy_does_not_keep_alive_what_the_original_takes_in_later():
    original = se.Histogram(np.arange(50_000) << 20)
    copy = original.copy()
    before = arena_bytes()
    original.update(np.arange(100_000) << 21)
    del original
    assert arena_bytes() <= before
    assert copy.distinct == 50_000


def arena_bytes():
    return sum(it.nbytes for it in gc.get_objects() if type(it) is Arena)


def test_memory_stays_flat_when_a_growing_histogram_is_copied_often():
    histogram = se.Histogram(np.arange(20_000) << 20)
    for _ in range(600):
        histogram.update(NUMBERS[:1])
        se.Histogram().merge(histogram)
    assert histogram.nbytes < 4 << 20


def run_script(script, *arguments):
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        cwd=Path(se.__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=120,
    )


CAPPED_COMMAND = """
import resource, sys
from streament.cli import main
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (int(sys.argv[1]) << 20), -1))
resource.setrlimit(resource.RLIMIT_CPU, (20, -1))
sys.exit(main(sys.argv[2:]))
"""


@watches_process_memory
def test_under_a_cap_the_command_estimates_or_says_that_memory_ran_out(tmp_path):
    (path := tmp_path / "ids.csv").write_text("id\n" + "".join(f"{n:040}\n" for n in range(1_000_000)))
    done = run_script(CAPPED_COMMAND, 48, "profile", path, "--exact")
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert "error: column 'id' has too many distinct values" in done.stderr
    done = run_script(CAPPED_COMMAND, 120, "profile", path, "--threads", 1)
    assert done.returncode == 0, done.stderr
    assert "~19.9" in done.stdout


@watches_process_memory
@pytest.mark.parametrize(
    ("head", "filler", "command", "cause"),
    [
        (b"a,b\n1,2\n", b"x", ["profile"], "64 MiB"),
        (b'a,b\n1,2\n3,"', b"x\n", ["profile"], "64 MiB"),
        (b'{"a": 1}\n{"a": "', b"x", ["profile"], "64 MiB"),
        (b'{"a": 1}\n{"a": ' + b"[" * 100_000 + b"\n", b"", ["profile", "--bad-rows", "error"], "500"),
        (b"t,a\n0,x\n2000000000,y\n", b"", ["timeline", "--time", "t", "--every", "1s"], "1,000,000"),
    ],
    ids=["field", "quote", "json line", "json depth", "buckets"],
)
def test_input_past_a_limit_is_refused_under_a_cap(tmp_path, head, filler, command, cause):
    (path := tmp_path / "input").write_bytes(gzip.compress(head) + gzip.compress(filler * (1 << 22)) * 500)
    done = run_script(CAPPED_COMMAND, 600, *command, path)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert cause in done.stderr


class Value:
    def __hash__(self):
        return 1


def refused(call, *arguments):
    try:
        call(*arguments)
    except (TypeError, ValueError, KeyError):
        return
    raise AssertionError("it was accepted")


@pytest.mark.parametrize(
    "options", [{}, {"window": 50}, {"window": "1h"}, {"half_life": 50}, {"memory": "1MiB"}], ids=str
)
def test_calls_leak_no_object_and_no_reference(options):
    """STREAMENT_LEAK_ROUNDS=100000 makes it over a million calls."""
    value, text, bad = Value(), "é" * 200, []
    histogram, profile = se.Histogram(**options), se.Profile([("a", "b")], convert={"b": str}, **options)

    def rounds(count):
        for _ in range(count):
            histogram.add(value)
            histogram.add(text, 2)
            histogram.update([value, text, 1.5, None])
            profile.add({"a": value, "b": text})
            profile.update({"a": [value], "b": [text]})
            histogram.entropy(), histogram[value], histogram.most_common(1)
            profile.mutual_information("a", "b")
            refused(histogram.add, bad)
            refused(histogram.add, value, -1)
            refused(histogram.update, [value, bad])
            refused(profile.add, {"a": value, "b": bad})
            refused(profile.entropy, text)
        gc.collect()
        return sys.getallocatedblocks(), [
            sys.getrefcount(it) for it in (value, text, bad, histogram, profile)
        ]

    blocks, references = rounds(200)
    blocks_after, references_after = rounds(int(os.environ.get("STREAMENT_LEAK_ROUNDS", 1000)))
    assert references_after == references
    assert blocks_after - blocks < 300
