import gzip
import lzma
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

import streament as se
from streament.io.live import tail
from streament.io.sources.streams import BLOCK_BYTES

from .logs import append, drain, following

pytestmark = pytest.mark.filterwarnings("error")
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")


class Rotator:
    """Does what logrotate does. `steps` stops wherever a poll could fall."""

    def __init__(self, log, copies=False, compress=None, dated=False, keep=1000):
        self.log, self.copies, self.compress, self.dated, self.keep = log, copies, compress, dated, keep
        self.kept, self.dates = [], count(1_800_000_000)  # the newest first

    def rotate(self, times=1):
        for _ in range(times):
            for _ in self.steps():
                pass

    def steps(self):
        if self.compress == "later" and self.kept:
            yield from self._compress()
        if len(self.kept) == self.keep:
            self.kept.pop().unlink()
        for place in reversed(range(0 if self.dated else len(self.kept))):
            ending = ".gz" if self.kept[place].suffix == ".gz" else ""
            self.kept[place] = self.kept[place].rename(f"{self.log}.{place + 2}{ending}")
            yield
        self.kept.insert(0, Path(f"{self.log}-{next(self.dates)}" if self.dated else f"{self.log}.1"))
        if self.copies:
            yield from self._write(self.kept[0], self.log.read_bytes())
            os.truncate(self.log, 0)
        else:
            self.log.rename(self.kept[0])
            yield
            self.log.touch()
        yield
        if self.compress == "now":
            yield from self._compress()

    def _compress(self):
        plain, self.kept[0] = self.kept[0], Path(f"{self.kept[0]}.gz")
        yield from self._write(self.kept[0], gzip.compress(plain.read_bytes()))
        plain.unlink()
        yield

    def _write(self, path, data):
        for piece in b"", data[: len(data) // 2], data[len(data) // 2 :]:
            append(path, piece)
            yield


@pytest.mark.parametrize("header", ["", "n,pad\n", f"n,{'wide' * 1500}\n"], ids=["lines", "csv", "wide"])
@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("compress", [None, "now", "later"])
@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_polls_at_any_moment_give_each_line_once(log, monkeypatch, seed, copies, compress, dated, header):
    rng = random.Random(f"{seed} {copies} {compress} {dated} {len(header)}")
    monkeypatch.setattr(tail, "LINGER_SECONDS", rng.choice([0, 5]))
    rotator, seen, written = Rotator(log, copies, compress, dated, keep=6), [], []
    log.touch()
    follower = following(log, ["n"], format="csv", header=True) if header else following(log, format="lines")

    def poll(chance):
        if rng.random() < chance:
            seen.extend(drain(follower, "n" if header else "line"))

    for round in range(24):
        chance = rng.choice([0, 0, 0.2, 0.6])
        append(log, header)
        for _ in range(rng.randrange(3)):
            poll(chance)
            values = [str(len(written) + row) for row in range(rng.choice([1, 3, 1200]))]
            append(log, "".join(value + (",x\n" if header else "\n") for value in values))
            written += values
        poll(chance)
        for _ in rotator.steps():
            poll(chance)
        poll(round % 4 == 3)
    assert Counter(seen) == Counter(written)
    assert seen == written and follower.skipped == 0


@pytest.fixture(params=["path", pytest.param("link", marks=needs_links)])
def name(request, log):
    """The name that the log is followed by."""
    if request.param == "path":
        return log
    (log.parent / "links").mkdir()
    (link := log.parent / "links" / "pod.log").symlink_to(log)
    return link


@pytest.mark.parametrize("compress", [None, "now", "later"])
@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("before", ["", "read\n"])
@pytest.mark.parametrize("rotations", [1, 2, 3])
def test_rotations_between_two_polls(log, name, rotations, before, copies, compress):
    rotator = Rotator(log, copies, compress)
    append(log, "ancient\n")
    rotator.rotate()
    append(log, before)
    follower = following(name, format="lines")
    assert drain(follower) == before.split()
    for number in range(rotations):
        append(log, f"{number}\n")
        rotator.rotate()
    append(log, "past-the-old-offset\n")
    assert drain(follower) == [*map(str, range(rotations)), "past-the-old-offset"]


@pytest.mark.parametrize("compress", [None, "now", "later"])
def test_renamed_files_with_the_same_lines_all_count(log, compress):
    rotator = Rotator(log, compress=compress)
    append(log, "GET\n")
    follower = following(log, format="lines")
    assert drain(follower) == ["GET"]
    for _ in range(4):
        for _ in range(3):
            rotator.rotate()
            append(log, "GET\n")
        assert drain(follower) == ["GET"] * 3


@pytest.mark.parametrize("compress", [None, "now"])
def test_lines_read_between_the_copy_and_the_truncation_repeat_nothing(log, compress):
    append(log, "a\n")
    follower = following(log, format="lines")
    shutil.copy(log, copy := log.with_name("app.log.1"))
    append(log, "between\n")
    assert drain(follower) == ["a", "between"]
    log.write_text("b\n")
    if compress:
        log.with_name("app.log.1.xz").write_bytes(lzma.compress(copy.read_bytes()))
        copy.unlink()
    assert drain(follower) == ["b"]


def test_a_copy_may_overwrite_the_last_one(log):
    log.touch()
    follower = following(log, format="lines")
    for number in range(4):
        append(log, f"{number}\n")
        shutil.copyfile(log, f"{log}.1")
        os.truncate(log, 0)
        assert drain(follower) == [str(number)]


@pytest.mark.parametrize(("copies", "is_polled"), [(False, False), (False, True), (True, True)])
def test_a_backup_repeats_nothing(log, copies, is_polled):
    append(log, "a\n")
    follower, seen = following(log, format="lines"), []
    shutil.copy(log, f"{log}-20270101")
    if is_polled:
        seen += drain(follower)
    append(log, "b\n")
    Rotator(log, copies).rotate()
    append(log, "c\n")
    assert seen + drain(follower) == ["a", "b", "c"]


def test_files_that_only_look_like_rotations_are_left_out(log):
    append(log, "a\n")
    append(log.with_name("app.7.log"), "another worker\n")
    follower = following(log, format="lines")
    assert drain(follower) == ["a"]
    append(log.with_name("app.8.log"), "a new worker\n")
    assert drain(follower) == []
    for number in 7, 8:
        append(log.with_name(f"app.{number}.log"), "goes on\n")
    append(f"{log}.9", "an unpacked archive\n")
    os.utime(f"{log}.9", (0, 0))
    Rotator(log).rotate()
    append(log, "b\n")
    assert drain(follower) == ["b"]


def test_late_lines_in_a_closed_rotation_are_read_at_the_next(log, monkeypatch):
    monkeypatch.setattr(tail, "LINGER_SECONDS", 0)
    rotator, follower, seen = Rotator(log), following(log, ["k"]), []
    for value in "abcd":
        append(log, f"k,n\n{value},1\n")
        seen += drain(follower, "k")
        rotator.rotate()
    seen += drain(follower, "k")
    append(f"{log}.4", "late,1\n")
    rotator.rotate()
    assert seen + drain(follower, "k") == [*"abcd", "late"]


def test_a_backlog_is_found_again_after_it_is_renamed_and_compressed(log):
    rotator, lines = Rotator(log, compress="later"), [f"{number:099}" for number in range(16_000)]
    log.touch()
    follower = following(log, format="lines")
    for start in 0, 8000:
        append(log, "\n".join(lines[start : start + 8000]) + "\n")
        rotator.rotate()
    seen = next(follower)["line"].tolist()
    rotator.rotate(2)
    assert seen + drain(follower) == lines


def test_a_rotation_that_is_lost_is_warned_of(log):
    log.touch()
    follower = following(log, format="lines")
    log.rename(f"{log}.3")
    append(f"{log}.3", "a\n")
    append(f"{log}.2", "b\n" * BLOCK_BYTES)
    append(f"{log}.1", "c\n")
    append(log, "d\n")
    seen = next(follower)["line"].tolist()
    os.remove(f"{log}.1")
    with pytest.warns(se.DataWarning, match="deleted before"):
        assert set(seen + drain(follower)) == set("abd")


@needs_links
@pytest.mark.parametrize("compress", [None, "now"])
def test_a_link_that_is_pointed_elsewhere_and_back(tmp_path, compress):
    link, first, second = tmp_path / "pod.log", tmp_path / "a" / "0.log", tmp_path / "b" / "1.log"

    def point_to(target):
        (tmp_path / "new").symlink_to(target)
        os.replace(tmp_path / "new", link)

    for target in first, second:
        target.parent.mkdir()
        target.touch()
    point_to(first)
    follower = following(link, format="lines")
    for target in first, second:
        point_to(target)
        for number in "12":
            append(target, f"{target.parent.name}{number}\n")
            Rotator(target, compress=compress, dated=number == "1").rotate()
        append(target, f"{target.parent.name}3\n")
    assert drain(follower) == ["a1", "a2", "a3", "b1", "b2", "b3"]
    point_to(first)
    append(first, "a4\n")
    assert drain(follower) == ["a4"]


@needs_links
def test_a_link_to_the_file_of_the_day(log):
    def start_day(day):
        append(target := log.with_name(f"app-2027-01-0{day}.log"), f"{day}\n")
        log.unlink(missing_ok=True)
        log.symlink_to(target.name)

    start_day(1), start_day(2)
    follower = following(log, format="lines")
    assert drain(follower) == ["2"]
    start_day(3), start_day(4), start_day(5)
    assert drain(follower) == ["3", "4", "5"]


FEW_FILES = """
import os, resource, sys, streament as se
log, copies = sys.argv[1], sys.argv[2] == "True"
open(log, "w").close()
follower = se.follow(log, format="lines", interval=0)
resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))
for number in range(300):
    with open(log, "a") as file:
        file.write(f"{number}\\n")
    if copies:
        with open(f"{log}.{300 - number}", "w") as file:
            file.write(f"{number}\\n")
        os.truncate(log, 0)
    else:
        os.rename(log, f"{log}.{300 - number}")
for chunk in follower:
    print(*chunk["line"])
    if follower.is_idle:
        break
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit to lower")
@pytest.mark.parametrize("copies", [False, True])
def test_hundreds_of_rotations_need_few_open_files(log, copies):
    command = [sys.executable, "-W", "error", "-c", FEW_FILES, log, str(copies)]
    assert subprocess.check_output(command, text=True).split() == list(map(str, range(300)))


@pytest.mark.parametrize("hole", [4, BLOCK_BYTES + 1, 70 << 20])
@pytest.mark.parametrize("start", ["beginning", "end"])
@pytest.mark.parametrize("old", [[], ["old"]])
def test_a_hole_of_zeros_at_the_head_is_passed_over(log, hole, start, old):
    log.touch()
    os.truncate(log, hole)
    append(log, "".join(f'{{"k": "{value}"}}\n' for value in old))
    follower = following(log, ["k"], start)
    append(log, '{"k": "new"}\n')
    assert drain(follower, "k") == (old if start == "beginning" else []) + ["new"]
    assert follower.format == "jsonl" and follower.skipped == 0


def test_copytruncate_under_a_writer_that_does_not_append(log):
    rotator, seen = Rotator(log, copies=True), []
    with open(log, "wb", 0) as writer:
        follower = following(log, format="lines")
        for number in range(9):
            writer.write(b"%4999d\n" % number)
            if number % 3 == 0:
                seen += drain(follower)
            rotator.rotate()
        assert [line.strip() for line in seen + drain(follower)] == list("012345678")


def test_a_renamed_log_that_is_compressed_from_elsewhere_is_read_once(log):
    append(log, "a\n")
    follower = following(log, format="lines")
    log.rename(log.with_name("moved"))
    append(f"{log}.1.gz", b"")
    append(log, "b\n")
    assert drain(follower) == ["a", "b"]
    append(f"{log}.1.gz", gzip.compress(b"a\n"))
    Rotator(log, dated=True).rotate()
    assert drain(follower) == []


def test_an_archive_that_is_dated_ahead_hides_no_rotation(log):
    append(f"{log}-20270101", "old\n")
    os.utime(f"{log}-20270101", (2**31 - 1, 2**31 - 1))
    log.touch()
    follower = following(log, format="lines")
    append(log, "a\n")
    Rotator(log, copies=True).rotate()
    assert drain(follower) == ["a"]


def test_a_damaged_rotation_is_warned_of_and_stops_nothing(log):
    append(log, "a\n")
    follower = following(log, format="lines")
    log.rename(f"{log}.2")
    append(f"{log}.1.gz", gzip.compress(b"b\n")[:14])
    append(log, "c\n")
    with pytest.warns(se.DataWarning, match="cut short"):
        assert drain(follower) == ["a", "c"]


@pytest.mark.parametrize("is_polled", [False, True])
def test_a_log_that_the_writer_created_before_logrotate_could(log, is_polled):
    append(log, "a\n")
    follower = following(log, format="lines")
    log.rename(f"{log}-20270104")
    seen = drain(follower) if is_polled else []
    append(log, "b\n")
    log.rename(f"{log}-2027010409.backup")
    append(log, "c\n")
    assert seen + drain(follower) == ["a", "b", "c"]
