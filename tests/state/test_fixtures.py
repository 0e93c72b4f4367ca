"""Files that each version of the format wrote. Every later release must open them: never write them again."""

import ipaddress
import math
import pickle
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from uuid import UUID

import numpy as np
import pytest

import streament as se
from tests.cli.command_line import as_json, error_of

FIXTURES = Path(__file__).with_name("fixtures")

# One of each kind of value and of each form of object. The nth was counted 100 * n times.
VALUES = [
    *[None, "", "é", "a text of more than 15 bytes", "\udcff", b"\0", -3, 2**63 + 1, 0.5, date(2024, 2, 29)],
    *[datetime(2024, 1, 1, 2), np.datetime64(1, "ns"), datetime(2024, 1, 1, tzinfo=UTC), timedelta(1)],
    *[np.timedelta64(1, "ns"), (1, True, None, math.inf, b"x", date(2020, 1, 1)), frozenset("a"), "\ud800"],
    *[10**30 + 1, 2j, Decimal("0.1"), Fraction(1, 3), UUID(int=7), time(1, 2), timedelta.max],
    *[(datetime(2020, 1, 1),), np.datetime64(1, "ps"), np.timedelta64(1, "M")],
    *[PurePosixPath("/a"), PureWindowsPath("c:/a")],
    *map(ipaddress.ip_address, ["10.0.0.1", "::1"]),
    *map(ipaddress.ip_network, ["10.0.0.0/8", "::/64"]),
    *map(ipaddress.ip_interface, ["10.0.0.1/8", "::1/64"]),
]


def load(name, **options):
    return se.load(FIXTURES / f"v1-{name}.state", **options)


def test_values():
    assert load("values").to_dict() == {value: 100 * n for n, value in enumerate(VALUES, 1)}


def test_real_weights():
    assert load("weights").to_dict() == {"a": 0.1, "b": 0.7, "c": 0.2}


def test_profile():
    profile = load("profile", convert={"status": int})
    assert profile.variables == ["path", "ip", "status", ("path", "ip", "status"), "ok"]
    assert (profile.notes, profile.skipped, profile.total) == (["a note"], 2, 4)
    assert profile["path", "ip", "status"].to_dict() == {("/", "a", 200): 2, ("/x", "b", 404): 1}
    assert [(repr(ok), count) for ok, count in profile["ok"].most_common()] == [("True", 3), ("False", 1)]
    assert profile.rank()[0]["gain"] > 0
    profile.add({"path": "/", "ip": "a", "status": "200", "ok": True})
    assert profile["status", "ok"][200, True] == 4


def test_window_of_events():
    window = load("window-events")
    assert window.to_dict() == {"a": 2, "b": 1, "c": 2}
    window.update("ddd")
    assert window.to_dict() == {"c": 2, "d": 3}


def test_window_of_time():
    window = load("window-time")
    assert window["x", "y"].to_dict() == {("b", 1): 1, ("c", 2): 1}
    window.advance(115)
    assert window["x", "y"].to_dict() == {("c", 2): 1}


@pytest.mark.parametrize("name", ["decay-events", "decay-time"])
def test_decay(name):
    decay = load(name)
    assert decay.to_dict() == pytest.approx({"a": 0.25, "b": 0.5, "c": 1})
    decay.add("a", time=130)
    assert decay.to_dict() == pytest.approx({"a": 1.125, "b": 0.25, "c": 0.5})


def test_log_loss():
    loss = load("logloss")
    assert (loss.classes, loss.total, loss.value()) == (("cat", "dog"), 2, 1.5)


def sketched_profile():
    profile = se.Profile([("id", "ok")], memory="80KiB", missing="drop")
    heavy = [value for value in VALUES for _ in range(20)] + ["top"] * 900
    ids = [*heavy, *range(1000), *(f"{'long ' * (n % 9)}{n}" for n in range(1000))]
    profile.update({"id": ids, "ok": [(True, False, None)[n % 3] for n in range(len(ids))]})
    return profile


def test_sketches_still_merge_with_new_ones():
    saved, fresh = load("sketch"), sketched_profile()
    assert (saved["id"].exact, saved["ok"].to_dict()) == (False, fresh["ok"].to_dict())
    assert saved["id"].most_common(1) == [("top", 900)]
    assert saved.mutual_information("id", "ok") == fresh.mutual_information("id", "ok")
    for variable in saved.variables:
        assert (saved + fresh)[variable].estimate() == (fresh + fresh)[variable].estimate()


def test_pickles():
    saved = pickle.loads((FIXTURES / "v1.pickle").read_bytes())
    assert saved["histogram"].to_dict() == {"a": 2, "b": 1}
    assert (saved["logloss"].value(), saved["logloss"].classes) == (1.5, ("cat", "dog"))
    profile = saved["profile"]
    assert profile["age", "k"].to_dict() == {("<18", "a"): 1, (">=18", "a"): 1, (">=18", "b"): 1}
    assert (profile.notes, profile.skipped) == (["a note"], 2)
    with pytest.raises(ValueError, match="'k' was counted through a convert"):
        profile.add({"age": 3, "k": "A"})


@pytest.mark.parametrize("name", ["v2-nights.state", "v2.pickle"])
def test_version_2_knows_what_it_has_read(name, tmp_path):
    path, month, log = FIXTURES / name, tmp_path / "month", tmp_path / "log"
    saved = pickle.loads(path.read_bytes()) if name.endswith("pickle") else se.load(path)
    saved.save(month)
    assert saved["age"].to_dict() == {"<18": 13, "[18, 65)": 35, ">=65": 703}
    assert "--convert k=lower joins them" in as_json("profile", month)["notes"][0]
    assert as_json("merge", FIXTURES / "v2-day.state", "--into", month)["rows"] == 751
    rows = (f"{n},{'Ab' if n % 2 else 'ab'},{'GET' if n % 4 else 'PUT'}\n" for n in range(1000))
    log.write_bytes(f"age,k,method\n{''.join(rows)}1001,c,GET\n1002,d,GET\n".encode())
    arguments = "merge", log, "--into", month, "--convert", "age=bins:18,65"
    assert "--where (= 'GET')" in error_of(2, *arguments)
    assert as_json(*arguments, "--where", "method=GET")["rows"] == 752


def test_pickled_results_of_the_first_release():
    bits = pickle.loads(b"cstreament.estimated\nEstimated\n(F2.0\nF1.5\nF2.5\ntR.")
    assert (bits, bits.low, bits.high) == (2.0, 1.5, 2.5)
    assert pickle.loads(b"cstreament.comparison\nDriver\n(Va\nF0.5\nF0.25\ntR.") == se.Driver("a", 0.5, 0.25)
