"""Does `follow` give each line once while logrotate turns over the logs of a busy nginx?

It needs both programs, and a second for each rotation: python -m benchmarks.rotations [ROTATIONS]
"""

import getpass
import gzip
import http.client
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product
from pathlib import Path

import streament as se
from streament.io.live.follow import Follower

KINDS = [
    tuple(filter(None, kind))
    for kind in product(["create", "copytruncate"], ["", "compress", "delaycompress"], ["", "dateext"])
]
# The name that a follower is given, and the seconds between its polls.
FOLLOWERS = [("access.log", 0.02), ("link/pod.log", 0.2), ("link/pod.log", 5.0)]
SECONDS_BETWEEN_ROTATIONS = 1.0  # dateext has no finer names
SECONDS_BETWEEN_REQUESTS = 0.001


def set_up(folder: Path, port: int, rotations: int) -> dict[tuple[str, ...], Path]:
    """One nginx writes each request to a log of each kind."""
    logs, rules = {}, ""
    for kind in KINDS:
        log = logs[kind] = folder / "-".join(kind) / "access.log"
        (log.parent / "link").mkdir(parents=True)
        (log.parent / "link" / "pod.log").symlink_to(log)
        lines = [*kind, f"rotate {rotations}", "dateformat -%Y%m%d-%s"]
        if "delaycompress" in kind:
            lines.append("compress")
        if "create" in kind:
            lines += ["postrotate", f"kill -USR1 $(cat {folder}/nginx.pid)", "endscript"]
        rules += "\n".join([f"{log} {{", *lines, "}\n"])
    (folder / "logrotate.conf").write_text(rules)
    (folder / "logrotate.conf").chmod(0o600)
    temporary = [f"{name}_temp_path tmp;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    (folder / "nginx.conf").write_text(
        f"daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}} http {{ {' '.join(temporary)}"
        + "".join(f" access_log {log};" for log in logs.values())
        + f" server {{ listen 127.0.0.1:{port}; return 204; }} }}"
    )
    return logs


def rotate(folder: Path, rotations: int) -> None:
    for _ in range(rotations):
        time.sleep(SECONDS_BETWEEN_ROTATIONS)
        command = ["logrotate", "--force", "--state", folder / "state", folder / "logrotate.conf"]
        subprocess.run(command, check=True, timeout=60)


def request(port: int, stop: Path) -> int:
    """In a process of its own, so that the followers do not hold it up."""
    connection, sent = http.client.HTTPConnection("127.0.0.1", port, timeout=10), 0
    while not stop.exists():
        connection.request("GET", f"/{sent}")
        connection.getresponse().read()
        sent += 1
        time.sleep(SECONDS_BETWEEN_REQUESTS)
    connection.close()
    return sent


def count(follower: Follower, interval: float, requesting: Future[int]) -> Counter[str]:
    seen: Counter[str] = Counter()
    with follower:
        is_last = False
        while not is_last:
            is_last = requesting.done()
            time.sleep(interval)
            for chunk in follower:
                seen.update(chunk["path"].tolist())
                if follower.is_idle:
                    break
    return seen


def kept_paths(log: Path) -> set[str]:
    paths = set()
    for file in log.parent.glob("access.log*"):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        paths.update(re.findall(r"GET (/\d+) .*\n", data.decode()))
    return paths


def main(rotations: int) -> bool:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1) as client,
        ThreadPoolExecutor(len(KINDS) * len(FOLLOWERS)) as pool,
    ):
        folder = Path(name)
        logs = set_up(folder, port, rotations)
        followers = {
            kind: [(se.follow(log.parent / at, ["path"], interval=0), wait) for at, wait in FOLLOWERS]
            for kind, log in logs.items()
        }
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as nginx:
            try:
                while not (folder / "nginx.pid").exists():
                    if nginx.poll() is not None:
                        sys.exit("nginx did not start")
                    time.sleep(0.05)
                requesting = client.submit(request, port, folder / "stop")
                following = {
                    kind: [pool.submit(count, follower, wait, requesting) for follower, wait in pairs]
                    for kind, pairs in followers.items()
                }
                rotate(folder, rotations)
                (folder / "stop").touch()
                sent = requesting.result()
            finally:
                nginx.terminate()
        print(f"{rotations} rotations of each kind, {sent:,} requests, {len(FOLLOWERS)} followers\n")
        print("| kind | lines in a kept file | in none | lost | repeated |\n| --- | --- | --- | --- | --- |")
        faults = 0
        for kind, log in logs.items():
            kept, results = kept_paths(log), [future.result() for future in following[kind]]
            lost = sum(len(kept - seen.keys()) for seen in results)
            repeated = sum(seen.total() - len(seen) for seen in results)
            print(f"| {', '.join(kind)} | {len(kept):,} | {sent - len(kept):,} | {lost:,} | {repeated:,} |")
            faults += lost + repeated
            for which, seen in zip(FOLLOWERS, results, strict=True):
                if missing := sorted(kept - seen.keys()):
                    print(f"{which} lost {missing[:20]}", file=sys.stderr)
    return not faults


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
