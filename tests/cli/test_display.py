import contextlib
import random
from datetime import UTC, datetime

import pytest

import streament as se
from streament.base.text import display_width
from streament.cli.commands.timeline import thinned
from streament.cli.display import output, tables
from tests.cli.command_line import Stream, as_json, run

HOSTILE = "\x1b[2J\x9b[red]:smile:\u202e$x^{$"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
@pytest.mark.parametrize("command", ["profile", "rank -t status", "compare", "timeline --every 5min"])
def test_tables_fit_a_terminal(command, encoding, example_log):
    sources = [example_log] * (1 + (command == "compare"))
    result = run(*command.split(), *sources, width=80, encoding=encoding)
    assert result.status == 0
    assert "referer" in result.out
    assert max(map(display_width, result.out.splitlines())) <= 80
    assert "\\u" not in result.out


@pytest.mark.parametrize("seed", range(30))
def test_fitting_loses_no_number(seed, monkeypatch):
    rng = random.Random(seed)
    width = rng.randrange(50, 120)
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("NO_COLOR", "1")
    row = [rng.choice("a瓜") * rng.randrange(1, 90)]
    row += [
        rng.choice([rng.randrange(10**12), "é瓜" * rng.randrange(1, 50)]) for _ in range(rng.randrange(12))
    ]
    names = [f"{'n' * rng.choice([1, 5, 70])}{at}" for at in range(len(row))]
    lines = tables.fitted(se.Report(names, [row]))
    assert max(map(display_width, lines)) <= width
    assert {str(cell) for cell in row if isinstance(cell, int)} <= set(" ".join(lines).split())


def test_piped_tables_are_whole_and_plain(example_log):
    lines = run("profile", example_log, "-c", "agent,path+status").out.splitlines()
    assert lines[0].split() == se.Profile(["a"]).summary().columns
    assert "Chrome/133.0.0.0" in lines[1]
    assert lines[-1].split()[:2] == ["path+status", "50000"]
    lines = run("timeline", example_log, "-c", "ip").out.splitlines()
    assert (len(lines), lines[1].split()[0]) == (121, "2025-03-04T09:00:00Z")


def test_the_sparkline_shows_the_flood(example_log):
    name, bars, *_ = run("timeline", example_log, "-c", "ip", width=80).out.splitlines()[-1].split()
    assert name == "ip"
    assert bars.index("▁") / len(bars) == pytest.approx(75 / 120, abs=0.02)


def test_one_odd_bucket_survives_thinning():
    assert [value for value in thinned([5] * 700 + [1] + [5] * 299, 50) if value != 5] == [1]


@pytest.mark.parametrize("width", [None, 200])
@pytest.mark.parametrize(
    "arguments",
    [
        "profile t.csv",
        "profile t.csv --json",
        "profile t.csv -c nothing",
        f"profile t.csv --convert {HOSTILE}=int",
        f"profile {HOSTILE}",
        f"profile t.csv --{HOSTILE}",
        "rank t.csv -t time",
        "compare t.csv u.csv --fail-above 0",
        "timeline t.csv",
    ],
)
def test_values_stay_text(arguments, width, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in ("t.csv", HOSTILE), ("u.csv", "x"):
        text = f"time,{HOSTILE}\n" + f"0,{value}\n60,{value}\n" * 9
        (tmp_path / name).write_text(text, encoding="utf-8")
    result = run(*arguments.split(), width=width)
    assert (result.out + result.err).replace("\n", "").isprintable()
    assert "[red]:smile:" in result.out + result.err


def test_json_is_the_same_in_any_encoding():
    assert (
        as_json("profile", "-", stdin="k,n\n瓜,1\n".encode(), encoding="ascii")["results"][0]["top"] == "瓜"
    )


@pytest.mark.parametrize(
    ("terminal", "wait", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_a_bar_is_for_long_reads_on_a_terminal(terminal, wait, shown, monkeypatch):
    monkeypatch.setattr(output, "_SECONDS_BEFORE_A_BAR", wait)
    monkeypatch.setenv("TERM", "xterm")
    with contextlib.redirect_stderr(Stream(terminal, "utf-8")) as err:
        if bar := output.progress_bar():
            bar(5_000_000, 10_000_000)
            bar.close()
    assert "5.0/10.0 MB" in err.text() if shown else err.text() == ""


def test_plots(tmp_path):
    pytest.importorskip("matplotlib")
    from streament.cli.display.plot import draw

    data = f"time,{HOSTILE}\n0,a\n1,b\n600,a\n".encode()
    assert run("timeline", "-", "--plot", tmp_path / "t.png", stdin=data).status == 0
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    starts = [datetime(2025, 3, 4, 9, minute, tzinfo=UTC) for minute in range(3)]
    report = se.Report(["start", "rows", "$a$"], zip(starts, [2, 0, 1], [1.0, None, 0.0], strict=True))
    panel = draw(report, "entropy").axes[0]
    assert panel.get_title("left") == "$a$"
    assert list(panel.lines[1].get_ydata()) == [1.0, 0.0]
