"""memory=: what stays exact, what is read from a sketch, and what is refused."""

import csv
import io
import math
import random

import numpy as np
import pytest

import streament as se
from streament.counts import feed
from streament.counts.accumulator import counts_of, wrap
from streament.io.parallel import budget, ranges
from streament.measures.estimated import Estimated

VARIABLES = [("id", "label"), ("label", "kind"), ("a", "b"), ("id", "kind", "a")]
MEMORY = 2 << 20


def make_table(seed=0, rows=60_000):
    rng = np.random.default_rng(seed)
    ids = rng.zipf(1.1, rows)
    return {
        "id": np.ma.masked_where(rng.random(rows) < 0.1, ids),
        "label": np.ma.masked_where(ids % 5 == 0, (ids + (rng.random(rows) < 0.2)) % 3),
        "kind": rng.integers(0, 4, rows),
        "a": rng.integers(0, 600, rows),
        "b": rng.integers(0, 600, rows),
    }


def profile_of(table, memory=MEMORY, **options):
    profile = se.Profile(VARIABLES, memory=memory, **options)
    profile.update(table)
    return profile


def sketched(profile):
    return [variable for variable in profile.variables if not profile[variable].exact]


def state(profile):
    views = [profile[variable] for variable in profile.variables]
    return [(view.total, view.entropy(), view.exact and view.to_dict()) for view in views]


@pytest.fixture(scope="module")
def mixed():
    return profile_of(make_table())


def test_large_variables_become_sketches_and_small_ones_stay_exact(mixed):
    assert sketched(mixed) == ["id", ("id", "label"), ("a", "b"), ("id", "kind", "a")]
    assert (mixed.exact, mixed.total, mixed.nbytes <= MEMORY) == (False, 60_000, True)
    exact = profile_of(make_table(), None)
    for variable in "label", "a", ("kind", "label"):
        assert mixed[variable].to_dict() == exact[variable].to_dict()
        assert repr(mixed.entropy(variable)) == repr(exact.entropy(variable))


@pytest.mark.parametrize("missing", ["category", "drop"])
def test_measures_of_sketches_are_marked_and_near_the_exact_ones(missing):
    profile, exact = (profile_of(make_table(), memory, missing=missing) for memory in (MEMORY, None))
    for measure, most in [
        (lambda p: p.entropy("id"), 16),
        (lambda p: p["id"].entropy(base=math.e), 16),
        (lambda p: p.joint_entropy("b", "a"), 16),
        (lambda p: p.conditional_entropy("label", given="id"), 2),
        (lambda p: p.conditional_entropy("id", given="label", base=4), 8),
        (lambda p: p.mutual_information("id", "label"), 2),
        (lambda p: p.mutual_information("a", "b"), 10),
        (lambda p: p.mutual_information("id", "id"), 16),
        (lambda p: p.normalized_mutual_information("id", "label"), 1),
        (lambda p: p.theils_u("label", given="id"), 1),
        (lambda p: p["id"].normalized_entropy(), 1),
        (lambda p: p["id"].perplexity(), 60_000),
        (lambda p: p["label", "id"].distinct, 60_000),
    ]:
        estimate, truth = measure(profile), measure(exact)
        assert isinstance(estimate, Estimated)
        assert 0 <= estimate.low <= estimate <= estimate.high <= most
        assert abs(estimate - truth) < estimate.high - estimate.low < 0.1 * max(1, truth)
    assert profile.conditional_entropy("id", given="id").high == 0
    for row, truth in zip(profile.summary(), exact.summary(), strict=True):
        for name in "distinct", "entropy", "normalized", "top_share":
            assert isinstance(row[name], Estimated) != profile[row["column"]].exact
        assert (row["rows"], row["missing"]) == (truth["rows"], truth["missing"])
    assert profile["label", "id"].most_common(1)[0][0] == exact["label", "id"].most_common(1)[0][0]
    assert profile.summary()[0]["top"] == exact.summary()[0]["top"]


def test_estimate_and_repr_show_the_interval(mixed):
    bits, estimate = mixed.entropy("id"), mixed["id"].estimate()
    assert (estimate.value, estimate.low, estimate.high) == (bits, bits.low, bits.high)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * estimate.stderr)
    assert f"entropy {bits!r}" in repr(mixed["id"])
    assert repr(bits).startswith("~")


@pytest.mark.parametrize(
    ("ask", "named"),
    [
        (lambda p: p["id"].to_dict(), "to_dict"),
        (lambda p: p["id"][1], "looking up"),
        (lambda p: 1 in p["id"], "looking up"),
        (lambda p: list(p["id"]), "listing"),
        (lambda p: p["id"].copy(), "copying"),
        (lambda p: p["id"].surprisal(1), "surprisal"),
        (lambda p: p["id"].renyi_entropy(2), "renyi"),
        (lambda p: p["id"].estimate("chao-shen"), "chao-shen"),
        (lambda p: p.entropy("id", method="miller-madow"), "miller-madow"),
        (lambda p: p["a"].kl_divergence(p["id"]), "comparing"),
        (lambda p: p.entropy_by("label", by="id"), "entropy_by"),
        (lambda p: p.adjusted_mutual_information("id", "label"), "adjusted mutual"),
        (lambda p: p.joint_entropy("id", "kind"), r"declare \('id', 'kind'\)"),
        (lambda p: p["kind", "a"].distinct, "declare"),
        (lambda p: p.conditional_entropy("a", given=("id", "kind")), "declare"),
    ],
)
def test_what_needs_exact_counts_is_refused_by_name(mixed, ask, named):
    with pytest.raises(ValueError, match=f"(?=.*{named})(?=.*'id'.* outgrew memory=)(?=.*more memory)"):
        ask(mixed)


def test_rank_and_compare_do_the_exact_variables_and_name_the_rest(mixed):
    ranked, compared = mixed.rank("label"), profile_of(make_table(1), None).compare(mixed)
    assert ranked["column"] == ["kind"]
    assert any("estimates" in note and "['id']" in note for note in ranked.notes)
    assert set(compared["column"]) == set(mixed.variables) - set(sketched(mixed))
    assert str(sketched(mixed)) in compared.notes[0]


def test_a_budget_too_small_is_refused_with_one_that_works():
    with pytest.raises(ValueError, match=r'memory= is 1,000 bytes, too little for 9 variables.*"144KiB"'):
        se.Profile(VARIABLES, memory=1000)
    assert profile_of(make_table(), "144KiB").nbytes <= 144 << 10


def test_a_sketched_joint_without_complete_rows_is_empty():
    profile = se.Profile([("x", "y")], memory="256KiB", missing="drop")
    profile.update({"x": range(9999), "y": [None] * 9999})
    row = profile.summary()[2]
    assert (row["rows"], row["missing"], row["distinct"], row["entropy"], row["top"]) == (0, 9999, 0, 0, None)
    assert profile.mutual_information("x", "y").high == profile.normalized_mutual_information("x", "y") == 0


def test_weights_must_be_whole():
    histogram = se.Histogram(range(9999), memory="64KiB")
    with pytest.raises(ValueError, match="whole"):
        histogram.add(1, 0.5)
    with pytest.raises(OverflowError):
        histogram.update([1, 2], [2**62, 2**62])
    assert histogram.total == 9999


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_changes_passes_the_budget_or_loses_a_row(seed):
    rng = random.Random(seed)
    spellings = [
        int,
        lambda n: n * 10**5,
        lambda n: "x" * rng.choice([20, 3000]) + str(n),
        lambda n: (n, "t"),
    ]
    spell = {name: rng.choice(spellings) for name in "abc"}
    memory, missing = rng.choice([256, 700, 3000]) << 10, rng.choice(["category", "drop"])
    profile, exact = (
        se.Profile([("a", "b", "c")], pairs=True, memory=size, missing=missing) for size in (memory, None)
    )
    for _ in range(8):
        spread = {name: rng.choice([3, 3, 90, 10**6]) for name in "ab"} | {"c": 3}
        rows = [
            {name: spell[name](rng.randrange(spread[name])) for name in "abc" if rng.random() < 0.95}
            for _ in range(rng.choice([5, 900]))
        ]
        exact.update(rows)
        step = rng.choice(["add", "update", "merge"])
        for row in rows if step == "add" else ():
            profile.add(row)
            assert profile.nbytes <= memory
        if step == "update":
            profile.update(rows)
        elif step == "merge":
            other = wrap(se.Profile, counts_of(profile).empty_like())
            other.update(rows)
            profile = rng.choice([profile + other, other + profile])
        assert profile.nbytes <= memory
    for variable in [*profile.variables, ("a", "c"), ("b", "c")]:
        view, truth = profile[variable], exact[variable]
        assert view.total == truth.total
        assert view.entropy() == pytest.approx(truth.entropy(), abs=0 if view.exact else 0.2)


def test_tables_are_not_sized_for_rows_that_bring_no_new_values():
    far_apart = np.resize([0, 400_000], 2_000_000)
    assert se.Histogram(far_apart, memory="64KiB").to_dict() == {0: 1_000_000, 400_000: 1_000_000}


def test_a_huge_budget_takes_no_more_than_exact_counts_or_a_small_sketch():
    huge, exact = profile_of(make_table(), "1000GiB"), profile_of(make_table(), None)
    assert (huge.exact, huge.nbytes, state(huge)) == (True, exact.nbytes, state(exact))
    histogram = se.Histogram(memory="1000GiB")
    counts_of(histogram).store.sketch([0])
    assert histogram.nbytes < 9 << 20


@pytest.mark.parametrize("rows", [300_000, 2_500_000])
def test_counting_that_was_put_off_stays_within_the_budget(rows):
    histogram = se.Histogram(np.arange(rows) << 24, memory="64MiB")
    assert histogram.entropy() == pytest.approx(math.log2(rows), abs=1e-12 if histogram.exact else 0.01)
    assert histogram.most_common(1)[0][1] == 1
    assert (histogram.exact, histogram.nbytes <= 64 << 20) == (rows < 10**6, True)


@pytest.mark.parametrize("budgets", [(1 << 30, None), (None, 1 << 30), (None, 1 << 20)])
def test_a_change_of_budget_keeps_counting_that_was_put_off(budgets):
    histogram = se.Histogram(np.arange(100_000) << 24, memory=budgets[0])
    counts_of(histogram).change_memory(budgets[1])
    histogram.update(np.arange(100_000) << 24)
    assert histogram.entropy() == pytest.approx(math.log2(100_000), abs=1e-12 if histogram.exact else 0.02)


def test_a_bad_value_leaves_a_prefix_in_every_variable():
    profile = se.Profile([("x", "y")], memory="256KiB")
    for bad in "xy":
        columns, before = {"x": list(range(9000)), "y": [0, 1] * 4500}, profile.total
        columns[bad][7000] = []
        with pytest.raises(TypeError, match="7,000 rows"):
            profile.update(columns)
        assert {profile[variable].total for variable in profile.variables} == {before + 7000}
    assert sketched(profile) == ["x", ("x", "y")]


class Touchy(tuple):
    __hash__ = tuple.__hash__

    def __eq__(self, other):
        raise RuntimeError("not comparable")


def test_a_failed_merge_changes_neither_side():
    small, large = (se.Profile([("a", "b"), ("b", "c")], memory="512KiB") for _ in range(2))
    small.add({"a": 1, "b": Touchy("b"), "c": 1})
    large.update({"a": range(9000), "b": [("b",)] * 9000, "c": [1, 2] * 4500})
    before = small.summary()["entropy"], state(large)
    for first, second in (small, large), (large, small):
        with pytest.raises(RuntimeError, match="not comparable"):
            first.merge(second)
    assert ((small.summary()["entropy"], state(large)), small.exact) == (before, True)
    small.add({"a": 2, "b": "other", "c": 1})
    assert (small.joint_entropy("b", "c"), small.joint_entropy("a", "b")) == (1, 1)
    with pytest.raises(ValueError, match="same options"):
        large.merge(se.Profile([("a", "b"), ("b", "c")], memory="1MiB"))


def test_a_sketch_of_text_does_not_merge_with_numbers():
    text = se.Histogram(map(str, range(9999)), memory="64KiB")
    for numbers in range(3), range(9999):
        with pytest.raises(TypeError, match="all text on one side"):
            text.copy().merge(se.Histogram(numbers, memory="64KiB"))


@pytest.mark.parametrize("allowance", [1 << 20, 1 << 30])
def test_threads_of_an_update_change_no_bit(mixed, monkeypatch, allowance):
    monkeypatch.setattr(feed, "VALUES_PER_THREAD", 1000)
    monkeypatch.setattr(feed, "SMALLEST_ALLOWANCE", allowance)
    monkeypatch.setattr(feed, "available_cores", lambda: 5)
    assert state(profile_of(make_table())) == state(mixed)


@pytest.mark.parametrize("note", ["plain", "two\n1,lines\n2,that\n3,look\n4,like rows"])
@pytest.mark.parametrize(("distinct", "fits"), [(15_000, True), (10**9, False)])
def test_threads_of_a_scan_share_the_budget(tmp_path, monkeypatch, distinct, fits, note):
    with open(path := tmp_path / "ids.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "note"), *((n * 7919 % distinct, note) for n in range(90_000))])
    monkeypatch.setattr(ranges, "SMALLEST_RANGE", 1 << 12)
    monkeypatch.setattr(feed, "SMALLEST_ALLOWANCE", 0)
    monkeypatch.setattr(budget, "_BUFFER_BYTES", 1)
    monkeypatch.setattr(budget, "_LEAST_COUNTS_BYTES", 1)
    held, make_room = [], budget._Share._make_room

    def watched(share, result):
        make_room(share, result)
        held.append(sum(result.sizes))

    monkeypatch.setattr(budget._Share, "_make_room", watched)
    alone = se.scan(path, ["id"], memory="1MiB", threads=1)
    for threads in 2, 6:
        profile = se.scan(path, ["id"], memory="1MiB", threads=threads)
        assert (profile.exact, profile.total, state(profile)) == (fits, 90_000, state(alone))
    assert min(held) == 0
    held.clear()
    mixed = se.scan([io.BytesIO(b"id\n1\n2\n"), path, io.BytesIO()], ["id"], memory="1MiB", threads=6)
    assert (mixed.exact, mixed.total, min(held)) == (fits, 90_002, 0)


@pytest.mark.parametrize("distinct", [9000, 17_000, 20_000])
@pytest.mark.parametrize("way", [lambda it: it, se.Histogram.copy], ids=["counted", "copied"])
def test_a_lookup_keeps_to_the_budget(distinct, way):
    histogram = way(se.Histogram(np.arange(distinct), memory="1MiB"))
    values = [0, distinct - 1, 5.0, distinct, -1, "0", None]
    assert [histogram[value] for value in values] == [1, 1, 1, 0, 0, 0, 0]
    assert histogram.nbytes <= 1 << 20


@pytest.mark.parametrize("memory", range(500 << 10, 2600 << 10, 300 << 10))
def test_a_lookup_in_merged_pairs_keeps_to_the_budget(memory):
    parts = [se.Profile([("a", "b")], memory=memory) for _ in range(30)]
    for number, part in enumerate(parts):
        part.update({name: [f"{name}{number}.{row}" for row in range(100)] for name in "ab"})
    total = sum(parts)
    if total.exact:
        assert [total["a", "b"]["a29.7", it] for it in ("b29.7", "b29.8")] == [1, 0]
    assert total.nbytes <= memory


@pytest.mark.parametrize(("memory", "most"), [("1MiB", 13), ("128MiB", 5), ("2GiB", 17), ("64GiB", 64)])
def test_a_scan_starts_only_the_threads_that_its_budget_can_carry(tmp_path, monkeypatch, memory, most):
    (path := tmp_path / "t.csv").write_text("a\nx\n")
    asked, count_files = [], budget.count_files
    monkeypatch.setattr(
        budget, "count_files", lambda *given: (asked.append(given[3]), count_files(*given))[1]
    )
    assert se.scan(path, memory=memory, threads=64, header=True).total == 1
    assert set(asked) == {most}
