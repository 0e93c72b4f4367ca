import json
import random
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import streament as se
from tests.cli.command_line import error_of, refuse, run
from tests.monitor.test_hooks import scrape

HOSTILE = "[bold]:smile:\x1b[2J\u202e"


def traffic(rows, flood=range(0), flooder="6.6.6.6"):
    """Ten requests a second."""
    rng = random.Random(1)
    records = (
        {
            "ts": 1_600_000_000 + row / 10,
            "ip": flooder if row in flood else rng.randrange(50),
            "code": row % 2,
        }
        for row in range(rows)
    )
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def lines_of(result, kind):
    lines = [json.loads(line, parse_constant=refuse) for line in result.out.splitlines()]
    return [line for line in lines if line["type"] == kind]


def test_with_no_options_a_flood_is_reported_as_json_lines():
    result = run("watch", "-", stdin=traffic(17_000, range(15_000, 15_500)) + b"garbled\n")
    fired, resolved = lines_of(result, "alert")
    assert (fired["rule"], fired["drivers"][0]["value"], resolved["state"]) == (
        "Shift('ip')",
        "6.6.6.6",
        "resolved",
    )
    last = lines_of(result, "status")[-1]
    assert (result.status, last["position"], last["rows"], last["skipped"]) == (3, 17_000, 600, 1)
    assert [row["column"] for row in last["results"]] == ["ip", "code"] and last["results"][1]["entropy"] == 1
    assert last["rules"][0]["rule"] == "Shift('ip')" and "malformed line" in result.err


@pytest.mark.parametrize("baseline", ["old.jsonl", "old.state"])
def test_rule_options(tmp_path, baseline):
    (tmp_path / "old.jsonl").write_bytes(traffic(2000))
    se.scan(tmp_path / "old.jsonl", ["ip"]).save(tmp_path / "old.state")
    rules = ["--below", "ip=3", "--above", "code|ip=0.99", "--shift", "ip+code", "--drift", "ip=.2"]
    result = run(
        "watch", "-", "-w", "200", *rules, "-b", tmp_path / baseline, stdin=traffic(1000, range(500, 1000))
    )
    assert {alert["rule"] for alert in lines_of(result, "alert")} == {
        "Below('ip', 3.0)",
        "Above('code', 0.99, given='ip')",
        "Drift('ip', 0.2)",
    }


def test_a_table_without_times_has_a_window_of_events_and_a_quiet_run_succeeds():
    result = run("watch", "-", stdin=b"k,n\n" + b"a,1\nb,1\n" * 6000)
    assert result.status == 0 and lines_of(result, "status")[-1]["rows"] == 10_000
    assert run("watch", "-", stdin=b"")[:2] == (0, "")


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_the_live_view_shows_hostile_values_as_text(encoding):
    log = traffic(1000, range(500, 1000), HOSTILE)
    result = run("watch", "-", "-w", "100", "--below", "ip=3", stdin=log, width=200, encoding=encoding)
    assert result.out.count("[bold]:smile:\\x1b[2J\\u202e") >= 2 and "FIRING Below('ip', 3.0)" in result.out
    assert "\x1b[2J" not in result.out and "\u202e" not in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--below ip", "COLUMN=NUMBER"),
        ("--below ip,code=3", "one column"),
        ("--drift ip=0.2", "go together"),
        ("--window soon", "no span of time"),
        ("--window 0", "above 0"),
        ("--window 5 --half-life 5", "exclude one another"),
        ("--metrics-host localhost", "needs --metrics-port"),
        ("-c nope", "no column 'nope'"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in error_of(2, "watch", "-", *arguments.split(), stdin=b"ip,code\na,1\nb,2\n")


def test_a_port_that_is_taken():
    pytest.importorskip("prometheus_client")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot serve metrics" in error_of(2, "watch", "-", "--metrics-port", taken.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with SIGINT")
def test_a_sidecar_serves_metrics_and_silence_resolves_its_alert(tmp_path):
    pytest.importorskip("prometheus_client")
    log = tmp_path / "app.log"
    options = ["-w", "200ms", "--below", "ip=1", "--every", "50ms", "--metrics-port", "0"]
    with subprocess.Popen(
        [sys.executable, "-m", "streament", "watch", log, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=Path(se.__file__).parents[1],
    ) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline())[1])
            assert "waiting for the first lines" in process.stderr.readline()
            log.write_text(
                "".join(f'{{"ts": {1_600_000_000 + row / 1000}, "ip": "x"}}\n' for row in range(300))
            )
            lines = (json.loads(process.stdout.readline()) for _ in range(400))
            alerts = (line["state"] for line in lines if line["type"] == "alert")
            assert [next(alerts), next(alerts)] == ["firing", "resolved"]
            metrics = scrape(port)
            assert metrics["streament_events_total",] == 300
            assert metrics["streament_alerts_total", "Below('ip', 1.0)"] == 1
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130 and "Traceback" not in process.stderr.read()
