import json
import logging
import math
import os
import random
import threading
import time
from datetime import UTC, datetime

import numpy as np
import pytest

import streament as se
from streament import measures

START = 1_800_000_000


def watching(profile, rules=None):
    alerts = []
    return se.Monitor(profile, rules, alerts.append), alerts


def states(alerts):
    return [alert.state for alert in alerts]


def zipf(rng, size, values=5000):
    shares = 1 / np.arange(1, values + 1) ** 1.1
    return np.searchsorted(np.cumsum(shares / shares.sum()), rng.random(size))


def mixed_with(rng, traffic, others, share=0.2):
    return np.where(rng.random(len(traffic)) < share, others, traffic)


FORGETTING = [{"window": 95}, {"window": "10s"}, {"half_life": 19.5}, {"half_life": "2s"}]


@pytest.mark.parametrize("options", FORGETTING, ids=str)
@pytest.mark.parametrize(("weighted", "missing"), [(False, "drop"), (True, "category")])
def test_add_and_update_raise_the_same_alerts(options, weighted, missing):
    rng = random.Random(1)
    now, rows = START, []
    for row in range(4200):
        now += 1e5 if row == 3900 else rng.choice([0, 0, 0.125, 0.25])
        a = 0 if row // 300 in (10, 12) else rng.choice([None, *range(12)])
        weight = rng.choice([0, 1, 1, 2] * 99 + [250]) if weighted else 1
        rows.append(({"a": a, "b": rng.randrange(3)}, weight, now - rng.choice([0] * 9 + [3])))

    def new():
        rules = [
            se.Below("a", 1.5),
            se.Above("b", 1.4, given="a"),
            se.Drift("a", [*range(12)] * 50, 0.3),
            se.Shift("a"),
        ]
        return watching(se.Profile([("a", "b")], missing=missing, **options), rules)

    one_by_one, expected = new()
    for row in rows:
        one_by_one.add(*row)
    assert {alert.rule.__class__ for alert in expected} >= {se.Below, se.Above, se.Drift}

    def facts(alert):
        return str(alert.rule), alert.state, alert.position, alert.time, round(alert.value, 8)

    for longest in 7, 5000:
        batched, alerts = new()
        start = 0
        while start < len(rows):
            stop = start + rng.randrange(longest)
            records, weights, times = ([row[part] for row in rows[start:stop]] for part in range(3))
            batched.update(records, weights if weighted else None, times)
            start = stop
        assert list(map(facts, alerts)) == list(map(facts, expected))
        assert batched.position == one_by_one.position


@pytest.mark.parametrize(("options", "first"), [({"window": 200}, 200), ({"half_life": 30}, 150)])
def test_rules_start_once_the_window_has_filled(options, first):
    monitor, alerts = watching(se.Histogram(**options), se.Below(1))
    monitor.update(["a"] * (first - 1))
    assert not alerts and monitor.status[0].state == "filling"
    monitor.add("a")
    assert [(alert.position, alert.value, alert.columns) for alert in alerts] == [(first, 0.0, ())]
    assert monitor.firing == monitor.alerts == alerts
    assert str(alerts[0]).endswith("firing Below(1.0): entropy is 0.000 bits, below 1; a 100.0%")


def test_a_heavy_row_is_many_events_and_one_check():
    monitor, alerts = watching(se.Histogram(window=100), se.Below(1))
    monitor.update({"a": 10**15})
    assert [alert.position for alert in alerts] == [10**15]


def test_a_level_that_hovers_at_the_threshold_fires_once():
    monitor, alerts = watching(se.Histogram(window=100), se.Below(0.881))
    for _ in range(30):
        monitor.update([*"aaaaaaabbb" * 10, *"aaaaaaaabb", *"aaaaaaabbb" * 9])
    assert states(alerts) == ["firing"]
    monitor.update(list("aaaaaaabbb" * 40))  # only just in order, but for long
    assert states(alerts) == ["firing", "resolved"]


@pytest.mark.parametrize(
    "options", [{"window": 2000}, {"window": "20s"}, {"half_life": 400}, {"half_life": "4s"}], ids=str
)
@pytest.mark.parametrize("attack", ["flood", "scan"])
def test_shift_fires_once_within_a_window_and_resolves(options, attack):
    rng = np.random.default_rng(2)
    values = zipf(rng, 100_000, 300)
    others = -1 if attack == "flood" else -np.arange(1, 6001)
    values[70_000:76_000] = mixed_with(rng, values[70_000:76_000], others, 0.2 if attack == "scan" else 0.35)
    monitor, alerts = watching(se.Histogram(**options))
    monitor.update(values, times=START + np.arange(len(values)) / 100)
    assert states(alerts) == ["firing", "resolved"]
    assert 70_000 < alerts[0].position <= 72_000 and 76_000 < alerts[1].position < 80_000
    assert (alerts[0].value < alerts[0].expected) == (attack == "flood")
    if attack == "flood":
        assert alerts[0].drivers[0].value == -1 and alerts[0].drivers[0].baseline_share == 0


def test_a_lasting_level_becomes_the_usual_one():
    rng = np.random.default_rng(3)
    monitor, alerts = watching(se.Histogram(window=1000))
    monitor.update(rng.integers(16, size=30_000))
    monitor.update(rng.integers(64, size=60_000))
    assert states(alerts) == ["firing", "resolved"]
    assert alerts[1].expected == pytest.approx(5.95, abs=0.05) and "now the usual level" in alerts[1].reason
    monitor.update(rng.integers(16, size=1000))
    assert states(alerts)[2:] == ["firing"]


def swinging_times(rng, rates):
    return START + np.concatenate(
        [10 * (i + np.sort(rng.random(rng.poisson(r)))) for i, r in enumerate(rates)]
    )


@pytest.mark.parametrize("option", [{"window": "10s"}, {"half_life": "2s"}], ids=str)
@pytest.mark.parametrize("volume", ["sparse", "daily", "steps"])
def test_swings_in_volume_are_no_shift(option, volume):
    rng = np.random.default_rng(4)
    rates = {
        "sparse": [15] * 100,
        "daily": 300 * 10 ** np.sin(np.arange(100) / 12),
        "steps": np.repeat([500, 500, 500, 10_000, 500, 20, 0, 500, 3, 2000], 8),
    }[volume]
    times = swinging_times(rng, rates)
    rows = len(times)
    table = {
        "path": zipf(rng, rows),
        "id": np.arange(rows),
        "status": rng.choice(4, rows, p=[0.97, 0.01, 0.01, 0.01]),
        "session": (np.arange(rows) + rng.integers(30, size=rows)) // 8,
    }
    rules = [*map(se.Shift, table), se.Shift("status", given="path"), se.Below("id", 4)]
    rules += [
        se.Drift("path", zipf(rng, 20_000), 0.05),
        se.Drift("status", {0: 0.97, 1: 0.01, 2: 0.01, 3: 0.01}),
    ]
    monitor, alerts = watching(se.Profile([*table, ("path", "status")], **option), rules)
    monitor.update(table, times=times)
    assert list(map(str, alerts)) == []


def test_a_flood_on_a_quiet_service_fires_and_resolves_in_the_silence_after():
    rng = np.random.default_rng(5)
    monitor, alerts = watching(se.Histogram(window="10s"))
    times = swinging_times(rng, [6] * 40)
    monitor.update(rng.integers(1000, size=len(times)), times=times)
    monitor.update(["bot"] * 500, times=START + 400 + np.arange(500) / 100)
    assert states(alerts) == ["firing"] and alerts[0].drivers[0].value == "bot"
    monitor.advance(START + 10**9)  # thirty years of checks, if none were passed over
    assert states(alerts) == ["firing", "resolved"]
    assert alerts[1].time < datetime.fromtimestamp(START + 420, UTC) and "too few" in alerts[1].reason


def test_empty_updates_run_the_checks_of_the_wall_clock():
    monitor, alerts = watching(se.Histogram(window="50ms"), se.Below(1))
    monitor.add("a")
    time.sleep(0.01)
    monitor.update(["a"] * 100)
    time.sleep(0.1)
    monitor.update([])
    assert states(alerts) == ["firing", "resolved"]
    with pytest.raises(ValueError, match="wall clock"):
        monitor.add("a", time=4_000_000_000)
    monitor.add("a")
    assert monitor.position == 102


@pytest.mark.parametrize("columns", ["a", ("b", "a"), ("a", "b", "c")])
@pytest.mark.parametrize("missing", ["category", "drop"])
def test_drift_is_the_adjusted_js_of_compare(columns, missing):
    rng = random.Random(6)

    def profile(rows, top, **options):
        made = se.Profile([columns], missing=missing, **options)
        return made, [{n: rng.choice([None, *range(top)]) for n in "abc"} for _ in range(rows)]

    (baseline, earlier), (live, records) = profile(3000, 9), profile(500, 11, window=500)
    baseline.update(earlier)
    sides = baseline, baseline[columns], baseline[columns].to_dict()
    monitor, _ = watching(live, [se.Drift(columns, side) for side in sides])
    baseline_before = baseline.copy()
    baseline.update(records)
    monitor.update(records)
    expected = next(row for row in live.compare(baseline_before) if row["column"] == columns)["adjusted_js"]
    assert [status.value for status in monitor.status] == pytest.approx([expected] * 3, abs=1e-12)


def test_drift_from_probabilities_and_from_disjoint_values():
    shares = 1 / np.arange(1, 3001)
    shares /= shares.sum()
    values = zipf(np.random.default_rng(7), 1000, 3000)
    monitor, alerts = watching(
        se.Histogram(window=1000),
        [se.Drift(se.Histogram.from_counts(shares)), se.Drift(["1", "2"] * 500, 0.2)],
    )
    monitor.update(values)
    p = np.bincount(values, minlength=3000)
    expected = measures.js_divergence(p, shares) - measures.expected_js(p, shares, sizes=(1000, math.inf))
    assert monitor.status[0].value == pytest.approx(expected, abs=1e-3)
    assert len(alerts) == 1 and "all text on one side" in alerts[0].reason


def test_every_tracked_variable_gets_a_shift():
    monitor = se.Monitor(se.Profile([("b", "a"), "c"], target="a", window=10))
    assert [rule.columns for rule in monitor.rules] == [("b",), ("a",), ("b", "a"), ("c",), ("a", "c")]


def test_an_alert_is_safe_text_and_strict_json():
    hostile = "\x1b[2J\n\udcff"
    monitor, alerts = watching(se.Profile(["ip"], window=100), se.Below("ip", 3))
    monitor.update({"ip": [*map(str, range(200)), *[hostile] * 100]}, times=[START] * 300)
    (alert,) = alerts
    assert str(alert).isprintable() and str(alert).startswith("2027-01-15 08:00:00Z firing Below('ip', 3.0)")
    parsed = json.loads(alert.to_json())
    assert parsed["drivers"][0] == {"value": "\x1b[2J\n\\xff", "share": 0.7, "baseline_share": 0}
    assert (parsed["columns"], parsed["position"], parsed["expected"]) == (["ip"], 270, 3)


FLIPS = (["a"] * 20 + list("bcdefghijk") * 2) * 5


def test_a_failing_hook_is_logged_and_the_next_one_runs(caplog):
    alerts = []
    monitor = se.Monitor(se.Histogram(window=10), se.Below(1), [lambda alert: 1 / 0, alerts.append])
    monitor.update(FLIPS)
    assert states(alerts) == ["firing", "resolved"] * 5
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 10


def test_alerts_without_a_hook_are_logged(caplog):
    se.Monitor(se.Histogram(window=10), se.Below(1)).update(["100%s"] * 10)
    assert [record.levelno for record in caplog.records] == [logging.WARNING] and "100%s" in caplog.text


def test_a_slow_hook_blocks_no_other_thread_and_alerts_stay_in_order():
    seen = []

    def hook(alert):
        if not seen:
            other = threading.Thread(target=monitor.update, args=[FLIPS[10:]])
            other.start()
            other.join(10)
            assert monitor.position == len(FLIPS) and not monitor.firing
        seen.append(alert)

    monitor = se.Monitor(se.Histogram(window=10), se.Below(1), hook)
    monitor.update(FLIPS[:10])
    assert states(seen) == ["firing", "resolved"] * 5 and seen == monitor.alerts


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_lose_no_count_and_a_forked_child_goes_on():
    monitor, _ = watching(se.Profile(["a"], window=30_000), se.Above("a", 1))

    def work(name):
        for _ in range(300):
            monitor.add({"a": name})
            monitor.update({"a": [name] * 24})
            assert monitor.profile.entropy("a") <= 2 and len(monitor.status) == 1

    threads = [threading.Thread(target=work, args=[name]) for name in "wxyz"]
    for thread in threads:
        thread.start()
    if hasattr(os, "fork"):
        if (child := os.fork()) == 0:
            try:
                monitor.update({"a": range(40_000)})
            finally:
                os._exit(len(monitor.firing) != 1)
        assert os.waitpid(child, 0)[1] == 0
    for thread in threads:
        thread.join()
    assert monitor.position == 30_000 and monitor.profile["a"].to_dict() == dict.fromkeys("wxyz", 7500)


def test_a_bad_value_leaves_the_position_at_the_rows_counted():
    monitor, alerts = watching(se.Histogram(window=10), se.Below(1))
    with pytest.raises(TypeError, match="15 rows"):
        monitor.update(["a"] * 15 + [[]] + ["a"] * 5)
    with pytest.raises(ValueError, match="whole"):
        monitor.add("a", 0.5)
    assert monitor.position == 15 and len(alerts) == 1


async def never_awaited(alert):
    pass


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda p: se.Monitor(se.Profile(["a"])), ValueError, "window="),
        (lambda p: se.Monitor(p["a"]), TypeError, "whole Profile"),
        (lambda p: se.Monitor(p, [se.Shift("c")]), se.ColumnError, "no column 'c'"),
        (lambda p: se.Monitor(p, [se.Above("a", 1, given="b")]), se.ColumnError, "not tracked together"),
        (lambda p: se.Monitor(p, [se.Shift()]), se.ColumnError, "needs a column"),
        (lambda p: se.Monitor(se.Histogram(window=5), [se.Shift("a")]), se.ColumnError, "no columns"),
        (lambda p: se.Monitor(p, ["a"]), TypeError, "a rule is"),
        (lambda p: se.Monitor(p, on_alert="page"), TypeError, "function"),
        (lambda p: se.Monitor(p, on_alert=never_awaited), TypeError, "await"),
        (lambda p: se.Above("a"), TypeError, "threshold"),
        (lambda p: se.Below("a", math.nan), ValueError, "finite"),
        (lambda p: se.Shift("a", given="a"), ValueError, "always 0"),
        (lambda p: se.Drift("a", 0.2), TypeError, "baseline"),
        (lambda p: se.Drift("a", p), ValueError, "empty"),
        (lambda p: se.Drift("a", [1], 2), ValueError, "between 0 and 1"),
        (lambda p: se.Drift(("a", "b"), [1]), ValueError, "tuples of 2"),
        (lambda p: se.Monitor(p).advance(START), ValueError, "span of time"),
    ],
)
def test_misuse_fails_at_once(make, error, message):
    with pytest.raises(error, match=message):
        make(se.Profile(["a", "b"], window=10))
