"""What a signal handler may do in the middle of a change, and what an error says of how far it got."""

import pickle
import signal

import numpy as np
import pytest

import streament as se
from streament._kernels.base import headroom
from streament._kernels.stores import deferring
from streament.counts import feed

PAIR = ("x", "y")
READS = {
    "copy": lambda p: p.copy()[PAIR].total,
    "total": lambda p: p[PAIR].total,
    "entropy": lambda p: round(2 ** p.entropy(PAIR)),
    "distinct": lambda p: p[PAIR].distinct,
    "lookup": lambda p: p[PAIR][0, 0] * p.total,
    "pickle": lambda p: pickle.loads(pickle.dumps(p))[PAIR].distinct,
    "summary": lambda p: p.summary()["distinct"][-1],
}


def unique_pairs(rows):
    return {"x": np.arange(rows) // 3, "y": np.arange(rows) * 7 % 100_003}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_a_read_while_the_allocator_runs_python_sees_whole_rows(monkeypatch, read):
    """There a handler runs in the middle of a slice of rows."""
    profile, seen, reading, rows = se.Profile([PAIR]), [], [], 900_000

    def handler():
        if not reading:
            reading.append(True)
            seen.append((read(profile), profile.total))
            reading.clear()
        return 1 << 40

    monkeypatch.setattr(feed, "available_cores", lambda: 1)
    with monkeypatch.context() as patch:
        patch.setattr(headroom, "available_bytes", handler)
        profile.update(unique_pairs(rows))
    assert any(200_000 < total < rows for _, total in seen)
    assert all(answer == total for answer, total in seen if total)
    assert (profile.total, profile[PAIR].distinct, profile[PAIR].most_common(1)[0][1]) == (rows, rows, 1)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("options", [{}, {"memory": "1GiB"}, {"memory": "1MiB"}, {"window": 10**7}], ids=str)
@pytest.mark.parametrize("names", [("x",), PAIR], ids="+".join)
def test_a_handler_that_copies_and_reads_leaves_the_original_unharmed(names, options):
    table = {name: column << 20 for name, column in unique_pairs(1_200_000).items()}
    profile, undisturbed, seen = se.Profile([names], **options), se.Profile([names], **options), []

    def handler(number, frame):
        copy = profile.copy()
        seen.append((copy.total, profile[names].total, copy.entropy(names) == profile.entropy(names)))
        if len(seen) < 4:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.004)

    before, large = signal.signal(signal.SIGVTALRM, handler), deferring.set_large(1000)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
        for _ in range(2):
            profile.update(table)
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        deferring.set_large(large)
    for _ in range(2):
        undisturbed.update(table)
    assert seen
    assert all(copied == total and agrees for copied, total, agrees in seen)
    assert (profile.total, profile.entropy(names)) == (undisturbed.total, undisturbed.entropy(names))


@pytest.mark.parametrize("options", [{}, {"memory": "16KiB"}, {"memory": "24KiB"}, {"window": 9000}], ids=str)
@pytest.mark.parametrize("good", [0, 700, 1024, 1500, 2047, 5000])
def test_a_bad_value_says_how_many_rows_came_before_it(options, good):
    values = [*range(good), []]
    for accumulator, batch in (
        (se.Histogram(**options), values),
        (se.Profile(["a"], **options), {"a": values}),
    ):
        with pytest.raises(TypeError, match=f"{good:,} rows") as caught:
            accumulator.update(batch)
        assert caught.value.rows_counted == accumulator.total == good


@pytest.mark.parametrize("good", [3, 1500])
def test_ctrl_c_in_a_short_batch_says_it_too(good):
    class Interrupting:
        def __hash__(self):
            raise KeyboardInterrupt

    histogram = se.Histogram(memory="16KiB")
    with pytest.raises(KeyboardInterrupt) as caught:
        histogram.update([*range(good), Interrupting()])
    assert caught.value.rows_counted == histogram.total <= good


@pytest.mark.parametrize(
    "arguments",
    [
        ({"a": [1], "b": [1, 2]},),
        ({"a": [1]},),
        ({"a": np.zeros((2, 2)), "b": [1, 2]},),
        ({"a": [1], "b": [1]}, [-1]),
        ({"a": [1], "b": [1]}, None, ["soon"]),
        (5,),
    ],
)
def test_a_batch_that_is_refused_whole_counted_no_row(arguments):
    profile = se.Profile(["a", "b"])
    profile.update({"a": [1, 2], "b": [1, 2]})
    with pytest.raises((TypeError, ValueError)) as caught:
        profile.update(*arguments)
    assert (caught.value.rows_counted, profile.total) == (0, 2)
