"""Ten times the size takes about ten times the work, which is counted, not timed."""

import io
import random
import sys
from collections import Counter
from functools import partial
from itertools import accumulate

import numpy as np
import pytest

import streament as se
from streament._kernels.base import headroom
from streament._kernels.base.memory import fail_allocation
from streament.counts.counts import Counts


class Name(str):
    """A column's name that counts how often it is hashed or compared."""

    uses = 0

    def __eq__(self, other):
        Name.uses += 1
        return str.__eq__(self, other)

    def __hash__(self):
        Name.uses += 1
        return str.__hash__(self)


def work_of(call):
    """Function calls, uses of names and allocations."""
    events, never = Counter(), 1 << 60
    Name.uses = 0
    fail_allocation(never)
    sys.setprofile(lambda frame, event, argument: events.update([event]))
    try:
        call()
    finally:
        sys.setprofile(None)
        allocations = never - fail_allocation(0)
    return np.array([events.total(), Name.uses, allocations]) + 10


def wide(width, rows=10, fill=True, **options):
    table = {Name(f"c{column}"): np.arange(rows) for column in range(width)}
    profile = se.Profile(list(table), **options)
    if fill:
        profile.update(table)
    return profile, table


def sketching(width, **options):
    profile, table = wide(width, 2000, False, memory=width * 40_000, **options)
    return lambda: profile.update(table)


def comparing(width, baseline_width):
    profile, baseline = wide(width)[0], wide(baseline_width)[0]
    return lambda: profile.compare(baseline)


def drifting(buckets):
    text = "time,k\n" + "".join(f"{1_700_000_000 + 6 * row},{row // 3}\n" for row in range(10 * buckets))
    return lambda: se.timeline(io.BytesIO(text.encode()), ["k"], measure="drift")


def scanning(width, option):
    """Names are asked for in another case than the file's."""
    text = f"{','.join(f'c{column}' for column in range(width))}\n{','.join('1' * width)}\n".encode()
    names = [Name(f"C{column}") for column in range(1, width)]
    return lambda: se.scan(
        io.BytesIO(text), **{option: dict.fromkeys(names, int) if option == "convert" else names}
    )


def from_arrow(width):
    profile, table = wide(width, fill=False)
    arrow = pytest.importorskip("pyarrow").table(table)
    return lambda: profile.update(arrow)


SUBJECTS = {
    **{option: partial(scanning, option=option) for option in ("columns", "convert", "exclude")},
    "arrow": from_arrow,
    "sketches": sketching,
    "sketched joints": lambda size: sketching(size, target="c0"),
    "compare": lambda size: comparing(size, size),
    "compare with fewer": lambda size: comparing(size, size // 2),
    "compare with more": lambda size: comparing(size // 2, size),
    "rank": lambda size: wide(size, target="c0")[0].rank,
    "summary": lambda size: wide(size)[0].summary,
    "drift": drifting,
}


@pytest.mark.parametrize("prepare", SUBJECTS.values(), ids=SUBJECTS)
def test_work_follows_size(monkeypatch, prepare):
    monkeypatch.setattr(headroom, "available_bytes", lambda: 1 << 40)
    small, large = (work_of(prepare(size)) for size in (40, 400))
    assert (large < 13 * small).all(), (small, large)


def test_a_sum_copies_in_proportion_to_its_parts(monkeypatch):
    copied, copy = [], Counts.copy
    monkeypatch.setattr(Counts, "copy", lambda counts: (copied.append(counts.total), copy(counts))[1])
    for count in 30, 300:
        copied.clear()
        total = sum(se.Histogram(np.arange(part * 500, part * 500 + 500) << 20) for part in range(count))
        assert total.total == total.distinct == 500 * count
        assert sum(copied) < 8 * total.total


@pytest.mark.parametrize("seed", range(5))
def test_every_step_of_a_sum_keeps_its_own_counts(seed):
    rng = random.Random(seed)
    steps = [(se.Histogram(range(3000)), Counter(range(3000)))]
    for _ in range(60):
        left, expected = steps[-1] if rng.random() < 0.9 else rng.choice(steps)
        values = [rng.randrange(10_000) for _ in range(rng.choice([0, 5, 50, 50, 50, 3000]))]
        part = se.Histogram(values)
        steps.append((left + part, expected + Counter(values)))
        part.add(-1)
        if rng.random() < 0.2:
            histogram, expected = rng.choice(steps)
            histogram.add(-2)
            expected[-2] += 1
    rng.shuffle(steps)
    assert [histogram.to_dict() for histogram, _ in steps] == [expected for _, expected in steps]


def test_a_sum_that_is_refused_changes_no_step():
    *_, before, last = accumulate(se.Histogram(range(size)) for size in (5000, 1, 1, 1, 1))
    with pytest.raises(TypeError, match="all text on one side"):
        last + se.Histogram(["text"])
    assert ((last + last).total, last.total, before.total) == (10_008, 5004, 5003)


@pytest.mark.parametrize("width", [1001, 20_000])
def test_pairs_of_too_many_columns_are_refused(width):
    names = [f"c{column}" for column in range(width)]
    text = f"{','.join(names)}\n{','.join('1' * width)}\n".encode()
    for call in lambda: se.Profile(names, pairs=True), lambda: se.scan(io.BytesIO(text), pairs=True):
        with pytest.raises(ValueError, match=f"pairs=True takes at most 1,000 columns, not {width:,}"):
            call()
