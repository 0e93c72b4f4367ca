import os
from pathlib import Path

import pytest
from command_line import as_json, by_column, error_of, run

import streament as se

DAYS = {"a.csv": "k,v,y\n" + "a,1,n\nb,,y\nb,2,y\n" * 5, "b.csv": "y,k,v\n" + "n,a,1\nn,c,3\n" * 4}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in DAYS.items():
        Path(name).write_text(text)


def save(*options):
    for day in "ab":
        assert run("profile", f"{day}.csv", "--save", f"{day}.state", *options).status == 0


@pytest.mark.parametrize("options", [[], ["-c", "k+v"], ["--missing", "drop"]])
def test_states_give_what_their_files_give(options):
    save(*options)
    expected = by_column("entropy", "profile", "a.csv", "b.csv", *options)
    assert by_column("entropy", "merge", "a.state", "b.state", "-o", "sum.state") == expected
    for sources in ["sum.state"], ["[ab].state"], ["a.state", "b.csv"], ["a.csv", "b.state"]:
        assert by_column("entropy", "profile", *sources) == expected
    drift = by_column("js", "compare", "b.csv", "a.csv", *options)
    for sides in ["b.csv", "a.state"], ["b.state", "a.csv"], ["b.state", "a.state"]:
        assert by_column("js", "compare", *sides) == drift
    assert se.load("sum.state").total == 23


@pytest.mark.parametrize("option", ["--target=y", "--pairs"])
def test_rank_of_states(option):
    save(option)
    assert by_column("gain", "rank", "a.state", "b.csv", "-t", "Y") == by_column(
        "gain", "rank", "?.csv", "-t", "y"
    )
    assert list(by_column("gain", "rank", "a.state", "-t", "y", "-c", "v")) == ["v"]


def test_columns_choose_what_a_state_shows():
    save("--pairs")
    assert list(by_column("top", "profile", "a.state", "-c", "V+k")) == ["v", "k", ("v", "k")]
    assert list(by_column("top", "profile", "a.state", "b.csv", "--exclude", "k")) == ["v", "y"]
    result = as_json("compare", "b.csv", "a.state", "-c", "v")
    assert ([row["column"] for row in result["results"]], result["notes"]) == (["v"], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("profile a.state -c z", "it has 'k', 'v', 'y'"),
        ("profile a.state -c k+v", "save it with -c k+v"),
        ("rank a.state -t y", "save it with --target y"),
        ("profile a.state --where k=a", "--where acts as files are read"),
        ("profile a.state b.csv --where k=a", "--where"),
        ("profile a.state --missing drop", "--missing category"),
        ("profile a.state -c k --save c.state", "whole"),
        ("compare b.csv a.state --convert k=upper", "without --convert"),
        ("timeline a.state", "keeps no times"),
        ("merge a.state b.state", "-o"),
    ],
)
def test_what_a_state_cannot_answer(arguments, cause):
    save()
    assert cause in error_of(2, *arguments.split())


def test_converted_columns_are_not_mixed_with_raw_ones():
    save("--convert", "k=upper")
    assert "with --convert" in error_of(2, "profile", "a.state", "b.csv")
    assert by_column("distinct", "profile", "a.state", "b.csv", "--convert", "k=upper")["k"] == 3
    assert list(by_column("js", "compare", "b.csv", "a.state", "-c", "v")) == ["v"]


def test_into_adds_to_a_state():
    save()
    assert [as_json("merge", day, "--into", "month")["rows"] for day in ("a.state", "b.state", "b.csv")] == [
        15,
        23,
        31,
    ]
    assert se.load("month").total == 31


@pytest.mark.parametrize(
    "arguments",
    [
        "profile a.csv --save a.csv",
        "profile *.csv --save ./b.csv",
        "profile --save a.csv b.csv",
        "profile a.state --save link",
        "merge *.state -o a.state",
        "merge *.state --into a.state",
        "merge a.state --into b.csv",
    ],
)
def test_nothing_is_overwritten(arguments):
    save()
    os.link("a.state", "link")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "would overwrite" in error_of(2, *arguments.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_bad_states():
    save()
    run("profile", "b.csv", "-c", "k", "--save", "k.state")
    assert "cannot merge k.state with a.state" in error_of(
        1, "merge", "a.state", "k.state", "-o", "sum.state"
    )
    assert not Path("sum.state").exists()
    Path("a.state").write_bytes(Path("a.state").read_bytes()[:200])
    assert "damaged" in error_of(1, "profile", "a.state")
    se.LogLoss().save("loss.state")
    assert "LogLoss" in error_of(1, "profile", "loss.state")


def test_saved_histograms():
    se.Histogram("aa").save("a.state")
    se.Histogram("bb").save("b.state")
    assert by_column("entropy", "merge", "a.state", "b.state", "-o", "sum.state") == {"value": 1.0}
    assert se.load("sum.state").to_dict() == {"a": 2, "b": 2}
