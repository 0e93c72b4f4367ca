import math
import os
from pathlib import Path

import pytest

import streament as se
from streament.rollup.memory import MemoryPlan
from tests.cli.command_line import as_json, by_column, error_of, run

DAYS = {"a.csv": "k,v,y\n" + "a,1,n\nb,,y\nb,2,y\n" * 5, "b.csv": "y,k,v\n" + "n,a,1\nn,c,3\n" * 4}


@pytest.fixture(autouse=True)
def days(in_empty_folder):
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
        23,
    ]
    assert se.load("month").total == 23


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


def write_ids(name, first, count):
    Path(name).write_text(
        "id,k\n" + "".join(f"request-{n:030},{n % 2}\n" for n in range(first, first + count))
    )


@pytest.fixture
def machine(monkeypatch):
    """Sets the MiB that the command finds free, and in all."""

    def set_memory(free, total):
        monkeypatch.setattr(MemoryPlan, "half_of_free", int(free * 2**20) // 2)
        monkeypatch.setattr("streament._kernels.base.headroom.total_bytes", lambda: total << 20)

    return set_memory


def test_the_default_budget(machine):
    write_ids("ids.csv", 0, 2**15)
    machine(1, 64)
    result = as_json("profile", "ids.csv")
    ids, k = result["results"]
    assert (result["exact"], ids["entropy"], k["entropy"]) == (False, pytest.approx(15, abs=0.1), 1)
    assert ("entropy" in ids["estimated"], "estimated" in k) == (True, False)
    assert "outgrew 0.5 MiB" in result["notes"][-1]
    table = run("profile", "ids.csv", width=80).out
    assert "~1" in table and max(map(len, table.splitlines())) <= 80
    for option in "--exact", "--memory=1GiB":
        assert by_column("entropy", "profile", "ids.csv", option)["id"] == 15
    machine(0.01, 64)
    assert as_json("profile", "ids.csv")["exact"]
    assert "exclude one another" in error_of(2, "profile", "ids.csv", "--exact", "--memory=1GiB")


@pytest.mark.parametrize(
    ("total", "rows", "exact"), [(4096, 2**15, True), (4, 2**15, False), (128, 2**19, False)]
)
def test_nights_merge_whatever_was_free(total, rows, exact, machine):
    for night, share in enumerate([0.3, 0.35, 0.1]):
        machine(total * share, total)
        write_ids("day.csv", night * rows, rows)
        assert as_json("profile", "day.csv", "--save", "day.state")["exact"] == exact
        assert as_json("merge", "day.state", "--into", "month")["rows"] == (night + 1) * rows
    result = as_json("profile", "month", "day.csv")
    assert result["exact"] == exact
    assert [row["entropy"] for row in result["results"]] == [
        pytest.approx(math.log2(rows) + 1.5, abs=0.05),
        1,
    ]
    if exact:
        assert (se.load("month") + se.scan("day.csv")).total == 4 * rows


def test_a_chosen_budget_stays_with_its_state():
    write_ids("a.csv", 0, 2**14)
    write_ids("b.csv", 2**14, 2**14)
    run("profile", "a.csv", "--save", "a.state", "--memory", "256KiB")
    run("profile", "b.csv", "--save", "b.state")
    bits = by_column("entropy", "merge", "b.state", "a.state", "-o", "sum.state")
    assert bits == {"id": pytest.approx(15, abs=0.1), "k": 1}
    assert se.load("sum.state").nbytes <= 256 << 10
    assert not as_json("profile", "b.state", "--memory", "256KiB")["exact"]
    assert "--memory 262144" in error_of(1, "profile", "a.state", "--exact")
    run("profile", "b.csv", "--save", "b.state", "--memory", "300KiB")
    assert "cannot change their size" in error_of(1, "profile", "a.state", "b.state")


def test_a_threshold_is_not_met_by_a_column_that_was_left_out():
    write_ids("a.csv", 0, 2**14)
    arguments = "compare", "a.csv", "a.csv", "--memory", "256KiB"
    assert list(by_column("js", *arguments)) == ["k"]
    result = run(*arguments, "--fail-above", "0.1")
    assert (result.status, "could not check ['id']" in result.err) == (1, True)
    assert run(*arguments, "--fail-above", "0.1", "--exclude", "id").status == 0


@pytest.mark.parametrize("output", ["-o", "--into"])
@pytest.mark.parametrize(
    ("rows", "start", "warns"), [(2000, "", True), (2000, "new\n", False), (9, "", False)]
)
def test_states_of_one_log_at_two_lengths_give_a_warning(output, rows, start, warns):
    lines = "".join(f"v{n}\n" for n in range(rows))
    for name, text in ("a", lines), ("b", start + lines + "last\n"):
        Path("log.csv").write_text("k\n" + text)
        se.scan("log.csv").save(f"{name}.state")
    result = run("merge", "a.state", "b.state", output, "sum.state")
    assert (result.status, "count twice" in result.err) == (0, warns)
    assert se.load("sum.state").total == 2 * rows + 1 + bool(start)
    assert ("count twice" in run("profile", "a.state", "log.csv").err) == warns


def test_a_state_that_has_read_on_since_it_was_added_is_refused():
    assert as_json("merge", "a.csv", "--into", "month.state")["rows"] == 15
    assert as_json("merge", "month.state", "--into", "year.state")["rows"] == 15
    Path("a.csv").write_text(DAYS["a.csv"] + "c,3,n\n")
    assert as_json("merge", "a.csv", "--into", "month.state")["rows"] == 16
    assert "has some of the rows" in error_of(1, "merge", "month.state", "--into", "year.state")
    assert se.load("year.state").total == 15


@pytest.mark.parametrize(("values", "copies"), [(["ok"] * 60, 2), (range(5000), 1)])
def test_only_a_few_counts_are_equal_by_chance(values, copies):
    for day in "ab":
        se.Histogram(values).save(f"{day}.state")
    for source in "a.state", "b.state", "./a.state", "[ab].state":
        assert run("merge", source, "--into", "month.state").status == 0
    assert se.load("month.state").total == copies * len(values)
