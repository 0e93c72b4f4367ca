"""The measures and reports of the accumulators, against SciPy, scikit-learn and the textbook."""

import csv
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import spatial, stats
from sklearn import metrics

import streament as se
from tests.twins import entropy_twin


def near(value, tolerance=1e-12):
    return pytest.approx(value, abs=tolerance, rel=0)


def related(seed, rows=2000):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, rng.integers(2, 40), rows)
    return x, (x + rng.integers(0, rng.integers(1, 9), rows)) % 11


def profile_of(columns, **options):
    profile = se.Profile(options.pop("variables", list(columns)), **options)
    profile.update(columns)
    return profile


@pytest.mark.parametrize(
    ("x", "y"),
    [*map(related, range(5)), ([0, 0], [1, 1]), ([0, 0], [1, 2]), ([0, 1, 2], [5, 4, 3]), ([0], [0])],
)
def test_mutual_information_as_in_scikit_learn(x, y):
    profile = profile_of({"x": x, "y": y}, pairs=True)
    assert se.mutual_information(x, y, base=math.e) == near(metrics.mutual_info_score(x, y))
    assert profile.normalized_mutual_information("x", "y") == near(metrics.normalized_mutual_info_score(x, y))
    expected = metrics.adjusted_mutual_info_score(x, y)
    assert profile.adjusted_mutual_information("x", "y") == near(expected, 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_divergences_as_in_scipy_whatever_the_order(seed):
    p, q = np.random.default_rng(seed).integers(1, 100, (2, 30))
    ours, theirs = se.Histogram.from_counts(p), dict(reversed(list(enumerate(q))))
    assert ours.entropy(10) == near(stats.entropy(p, base=10))
    assert ours.kl_divergence(theirs) == near(stats.entropy(p, q, base=2))
    assert ours.js_divergence(theirs) == near(spatial.distance.jensenshannon(p, q, 2) ** 2)
    assert ours.psi(theirs) == near(stats.entropy(p, q) + stats.entropy(q, p))


def test_the_smaller_measures():
    histogram = se.Histogram("aaaabbcd")
    assert (histogram.surprisal("b"), histogram.surprisal("z")) == (2, math.inf)
    assert histogram.perplexity() == near(2**1.75)
    assert histogram.normalized_entropy() == near(0.875)
    assert histogram.renyi_entropy(math.inf) == near(1)
    assert histogram.most_common(3) == [("a", 4), ("b", 2), ("c", 1)]
    assert histogram.drivers("abbbccdd", 1) == [("a", 0.5, 0.125)]
    estimate = histogram.estimate(base=4)
    assert estimate.low < estimate.value == near(0.875)
    profile = profile_of({"x": list("aabb"), "y": list("wxyz")}, pairs=True)
    assert (profile.theils_u("x", given="y"), profile.theils_u("y", given="x")) == (1, 0.5)


def test_a_joint_compares_with_a_histogram_of_tuples():
    profile = profile_of({"x": [1, 1, 2], "y": ["a", "b", "a"]}, pairs=True)
    assert profile["y", "x"].kl_divergence([("a", 2), ("b", 1), ("a", 1)]) == 0
    assert profile["x", "y"].js_divergence(profile["x", "y"]) == 0


@pytest.mark.parametrize(("missing", "row"), [("category", (5, 3, None, 0.6)), ("drop", (2, 2, "a", 0.5))])
def test_summary(missing, row):
    columns = {"x": ["a", None, None, "b", None], "y": [1] * 5}
    summary = profile_of(columns, variables=[("x", "y")], missing=missing).summary()
    assert summary["column"] == ["x", "y", ("x", "y")]
    assert summary["missing"] == [3, 0, 3]
    assert tuple(summary[0][name] for name in ("rows", "distinct", "top", "top_share")) == row


def test_rank_puts_the_informative_column_above_an_id():
    rng = np.random.default_rng(0)
    label = rng.integers(0, 2, 500)
    columns = {
        "id": rng.random(500),
        "noise": rng.integers(0, 9, 500),
        "hint": label + rng.integers(0, 2, 500),
    }
    report = profile_of({**columns, "label": label}, target="label").rank("label")
    assert report["column"][0] == "hint"
    by_name = {row["column"]: row for row in report}
    assert (by_name["id"]["gain"], by_name["id"]["adjusted_gain"]) == (near(se.entropy(label)), 0)
    gain = se.mutual_information(columns["hint"], label)
    assert by_name["hint"]["gain_ratio"] == near(gain / se.entropy(columns["hint"]))
    assert ["'id'" in note and "se.bins" in note for note in report.notes] == [True]


def test_rank_scales_gains_by_the_complete_share():
    profile = profile_of({"x": ["a", "b", None, None], "y": [0, 1, 0, 1]}, target="y", missing="drop")
    assert profile.rank()["gain"] == [0.5]


def test_rank_needs_the_joints():
    with pytest.raises(se.ColumnError, match="target='y'"):
        se.Profile(["x", "y"]).rank("y")


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in rows[0]}


def test_the_watermelon_table(shared_data):
    profile = profile_of(read_table(shared_data / "watermelon_3a.csv"), target="label")
    assert profile.entropy("label") == near(0.9975025463691152)
    report = profile.rank("label")
    gains = dict(zip(report["column"], report["gain"], strict=True))
    assert report["column"][0] == "texture"
    expected = {
        "color": 0.108125165265365,
        "root": 0.142674959566793,
        "knocks": 0.140781433614996,
        "texture": 0.380591897368269,
        "navel": 0.289158782841679,
        "touch": 0.006046489176565,
    }
    assert {name: gains[name] for name in expected} == near(expected)


def test_the_mushroom_table(shared_data):
    best = profile_of(read_table(shared_data / "mushroom.csv"), target="class").rank("class")[0]
    assert (best["column"], best["gain"]) == ("odor", near(0.906074977384))


@pytest.mark.parametrize("seed", range(3))
def test_entropy_by(seed):
    x, y = related(seed, 300)
    groups = defaultdict(list)
    for key, value in zip(x.tolist(), y.tolist(), strict=True):
        groups[key].append(value)
    profile = profile_of({"x": x, "y": y}, pairs=True)
    report = profile.entropy_by("y", by="x", min_count=6)
    assert set(report["value"]) == {key for key, values in groups.items() if len(values) >= 6}
    assert report["entropy"] == sorted(report["entropy"], reverse=True)
    assert list(profile.entropy_by("y", "x", n=2, min_count=6)) == list(report[:2])
    for row in report:
        values = Counter(groups[row["value"]])
        assert (row["count"], row["distinct"]) == (values.total(), len(values))
        assert row["entropy"] == near(entropy_twin.entropy_of_counts(values.values()))
        assert (
            row["top_share"] == values[row["top"]] / values.total() == max(values.values()) / values.total()
        )


def test_compare_tells_a_shift_from_chance():
    rng = np.random.default_rng(0)
    old, new = (
        {"wide": rng.integers(0, 3000, 5000), "status": rng.choice(["ok", "bad"], 5000, p=[1 - bad, bad])}
        for bad in (0.01, 0.2)
    )
    old["year"], new["year"], new["extra"] = ["2004"] * 5000, ["2004.0"] * 5000, [0] * 5000
    report = profile_of(new).compare(profile_of(old))
    assert report["column"] == ["year", "status", "wide"]
    assert report[2]["js"] > report[1]["js"] > 0.05 > 0.01 > abs(report[2]["adjusted_js"])
    assert (report[0]["unseen_share"], report[1]["unseen_share"]) == (1, 0)
    assert {driver.value for driver in report[1]["drivers"]} == {"ok", "bad"}
    assert "extra" in report.notes[0]
    assert "'2004.0' here, '2004' in the baseline" in report.notes[1]
    assert len(report.notes) == 2
