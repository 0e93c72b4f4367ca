import ipaddress
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import streament as se
from tests.cli.command_line import run

ROOT = Path(__file__).resolve().parents[2]
DOCUMENTATION_RANGES = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"]


@pytest.fixture
def example(example_log, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(example_log, "access.log")

    def output_of(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_the_log_is_always_the_same_and_names_nobody(example):
    example("make_log.py", "again.log")
    assert Path("again.log").read_bytes() == Path("access.log").read_bytes()
    profile = se.scan("again.log", ["ip"])
    assert (profile.total, profile.skipped) == (50_000, 0)
    networks = list(map(ipaddress.ip_network, DOCUMENTATION_RANGES))
    assert all(any(ipaddress.ip_address(ip) in it for it in networks) for ip in profile["ip"].to_dict())


def test_huge_log(example):
    output = example("huge_log.py")
    assert "A flood began at 10:15" in output
    assert "198.51.100.23 asked for 1,000 paths" in output


def test_live_monitor(example):
    lines = example("live_monitor.py").splitlines()
    assert any(" 10:15:" in line and "firing" in line and "203.0.113.66" in line for line in lines)
    assert "resolved" in lines[-1]


def test_batch_job(example):
    assert "50,000 rows" in example("batch_job.py")
    assert "100,000 rows" in example("batch_job.py")
    lines = Path("access.log").read_text().splitlines(keepends=True)
    Path("flood.log").write_text("".join(line for line in lines if ":10:17:" in line))
    with pytest.raises(SystemExit, match="3"):
        example("batch_job.py", "flood.log")
    assert se.load("baseline.state").total == 100_000


def test_the_commands_in_the_manual_run(example):
    pytest.importorskip("matplotlib")
    lines = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8").splitlines()
    commands = [shlex.split(line, comments=True)[2:] for line in lines if line.startswith("$ streament ")]
    assert commands
    for command in commands:
        result = run(*command)
        assert result.status == 0, (command, result.err)
