"""State files that are old, damaged or hostile, and saves that fail."""

import errno
import io
import json
import math
import os
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import streament as se
from fuzz.states import as_npy, members_of, zipped
from streament.counts.accumulator import counts_of
from streament.state import atomic

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "day.state"


def paired(**options):
    profile = se.Profile([("x", "y")], **options)
    profile.update({"x": ["a", "a", "b"], "y": [1, 2, 2]}, times=[1, 2, 3])
    if "memory" in options:
        counts_of(profile).store.sketch([0])
    return profile


def rewrite(path, changes):
    """Replace arrays, by name, and metadata, by a path with dots. The checksums stay valid."""
    members = members_of(path.read_bytes())
    metadata = json.loads(members["streament.json"])
    for name, value in changes.items():
        if isinstance(value, bytes):
            members[f"{name}.npy"] = value
        elif f"{name}.npy" in members:
            dtype = np.load(io.BytesIO(members[f"{name}.npy"])).dtype
            members[f"{name}.npy"] = as_npy(np.array(value, np.int64 if dtype.kind == "i" else dtype))
        else:
            *parents, last = [int(step) if step.isdigit() else step for step in name.split(".")]
            holder = metadata
            for step in parents:
                holder = holder[step]
            holder[last] = value
    path.write_bytes(zipped(members | {"streament.json": json.dumps(metadata).encode()}))


def bits_of(real):
    return struct.unpack("<q", struct.pack("<d", real))[0]


def nested(depth):
    return ["tuple", nested(depth - 1)] if depth else 1


def objects(*items):
    return {"columns/1/kinds": [3], "store.columns.1.objects": list(items)}


COLLIDING = [["int", f"{n * sys.hash_info.modulus:x}"] for n in range(5, 5000)]
HUGE_SHAPE = as_npy(np.zeros(3, np.uint8)).replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }")
SKETCH = {"memory": "48KiB"}
WINDOW, SPAN, DECAY = {"window": 3}, {"window": "5s"}, {"half_life": "5s"}


@pytest.mark.parametrize(
    ("options", "changes", "cause"),
    [
        ({}, {"version": 3}, "upgrade streament"),
        ({}, {"kind": "histogram"}, "do not fit its kind"),
        ({}, {"extra": as_npy(np.zeros(1))}, "belong to nothing"),
        ({}, {"columns/0/text": HUGE_SHAPE}, "not as long as it says"),
        ({}, {"columns/0/text": as_npy(np.array([{}]))}, "malformed header"),
        ({}, {"columns/0/text": list(b"aa")}, "listed twice"),
        ({}, {"columns/0/text": list(b"abc")}, "belongs to no value"),
        ({}, {"columns/0/numbers": [1, 2**40]}, "past the end"),
        ({}, {"columns/0/numbers": [1, -1]}, "past the end"),
        *[({}, {"columns/1/kinds": [kind]}, "no known kind") for kind in (0, 14, 0x80, 0xC0)],
        ({}, {"columns/1/kinds": [5]}, "does not fit its kind"),
        ({}, {"columns/1/kinds": [4, 6], "columns/1/numbers": [1, bits_of(1.0)]}, "does not fit its kind"),
        ({}, {"columns/1/kinds": [6], "columns/1/numbers": [1, bits_of(math.nan)]}, "does not fit its kind"),
        ({}, {"columns/1/kinds": [8, 9], "columns/1/numbers": [1, 1000]}, "does not fit its kind"),
        ({}, {"store.columns.1.spellings": ["bool"]}, "does not fit its kind"),
        ({}, objects(["tuple"]), "absent or listed twice"),
        ({}, objects(["tuple", 1], ["tuple", 1.0]), "listed twice"),
        ({}, objects(["eval", "1"], 1), "malformed"),
        ({}, objects(nested(200), 1), "too deeply"),
        ({}, objects(["fraction", ["int", "f" * 9000], 3], 1), "bits"),
        ({}, objects(*COLLIDING), "same hash"),
        ({}, objects(["frozenset", *COLLIDING], 1), "same hash"),
        ({}, {"columns/0/counts": [0, 3, 0]}, "not above 0"),
        ({}, {"columns/0/counts": [0, 2, 2]}, "add up"),
        ({}, {"columns/0/counts": [0, 1, 1, 1]}, "length"),
        ({}, {"columns/0/counts": [5, 255, 255], "columns/0/counts-large": [2**63 - 1] * 2}, "add up"),
        ({}, {"joints/0/ids": [1, 1, 2, 1, 2, 3]}, "belongs to no value"),
        ({}, {"joints/0/ids": [1, 1, 2, 2, 2, 1]}, "twice"),
        ({}, {"joints/0/ids": [1, 1, 2, 1, 2, 1]}, "disagrees with its columns"),
        ({}, {"variables.names": list(range(5000)), "variables.pairs": True}, "pairs are absent"),
        ({}, {"variables.joints": [[0, 7]]}, "not the declared ones"),
        (WINDOW, {"options.window": 2}, "outside the window"),
        (WINDOW, {"options.half_life": 2}, "exclude one another"),
        (WINDOW, {"columns/0/events": [1, 1, 3]}, "belongs to no value"),
        (SPAN, {"times": [2, 1, 3]}, "out of order"),
        (SPAN, {"store.now": 7 * 10**9}, "outside the window"),
        (DECAY, {"store.origin": 10**10}, "from the future"),
        (DECAY, {"store.total": 3}, "wrong type"),
        (DECAY, {"columns/0/counts": [0, math.nan, 1]}, "not above 0"),
        (DECAY, {"columns/0/counts": [0, math.inf, 1]}, "add up"),
        (SKETCH, {"options.memory": 1000}, "too small"),
        (SKETCH, {"options.memory": 60_000}, "wrong length"),
        (SKETCH, {"options.memory": 2**40}, "counters are absent"),
        (SKETCH, {"store.fingerprints": 2}, "another kind"),
        (SKETCH, {"store.exact.total": 4}, "another total"),
        (SKETCH, {"store.sketches.1.variable": 3}, "no variable"),
        (SKETCH, {"store.sketches.1.variable": 1}, "need one"),
        (SKETCH, {"store.sketches.0.missing": 4}, "more rows"),
        (SKETCH, {"sketches/0/counters/0": [1] * 2304}, "add up"),
        (SKETCH, {"sketches/0/leaders": [5, 1]}, "wrong length"),
        (SKETCH, {"sketches/0/leaders": [5, 1, 1, 5, 1, 1]}, "twice"),
        (SKETCH, {"sketches/0/leaders": [5, 1, 2]}, "impossible count"),
        (SKETCH, {"sketches/0/leaders": [5, 3, 3]}, "disagree with its counters"),
        (SKETCH, {"sketches/0/values/0/ids": [1, 3]}, "belongs to no value"),
        (SKETCH, {"sketches/0/values/0/ids": [1]}, "too few"),
    ],
)
def test_an_inconsistent_file_is_refused(path, options, changes, cause):
    paired(**options).save(path)
    rewrite(path, changes)
    with pytest.raises(se.DataError, match=f"day.state.*{cause}"):
        se.load(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"notes": [[{"value": 1}]]}, '"name" is absent'),
        ({"notes": [[{"name": "a", "value": []}]]}, "note is malformed"),
        ({"notes": [1]}, "note is malformed"),
        ({"provenance.filters": [[["where", "k"]]]}, "converter is malformed"),
        ({"provenance.converters": [["convert", "k", 1]]}, "converter is malformed"),
        ({"provenance.fingerprints": 2}, "hashed otherwise"),
        ({"sources/places": [1, 2, 3]}, "wrong length"),
        ({"sources/places": [-1, 2, 3, 4, 0]}, "impossible place"),
    ],
)
def test_a_malformed_record_is_refused(path, changes, cause):
    se.scan(io.BytesIO(b"k,v\na,1\n")).save(path)
    rewrite(path, changes)
    with pytest.raises(se.DataError, match=f"day.state.*{cause}"):
        se.load(path)


def test_a_cut_or_altered_file_never_gives_other_counts(path):
    se.Histogram(["a", "b", "b"]).save(path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(se.DataError):
            se.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert se.load(path).to_dict() == {"a": 1, "b": 2}  # a date, say, in the zip's own headers
        except se.DataError as error:
            assert "day.state" in str(error)


def test_a_bomb_is_not_unpacked(path):
    paired().save(path)
    members = members_of(path.read_bytes()) | {"columns/0/text.npy": as_npy(np.zeros(20 << 20, np.uint8))}
    path.write_bytes(zipped(members, zipfile.ZIP_DEFLATED))
    tracemalloc.start()
    try:
        with pytest.raises(se.DataError, match="larger than it is"):
            se.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_numpy_opens_the_file_and_equal_states_give_equal_bytes(path):
    paired().save(path)
    with np.load(path) as arrays:
        assert (arrays["columns/0/text"].tobytes(), arrays["columns/0/counts"].tolist()) == (b"ab", [0, 2, 1])
    first = path.read_bytes()
    se.load(path).save(path)
    assert path.read_bytes() == first


@pytest.fixture(params=["unnamed", "named"])
def temporary_file(request, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(atomic, "_open_unnamed", lambda folder: None)


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_alone(path, temporary_file, monkeypatch, step, error):
    def fail(*arguments):
        raise error

    se.Histogram("old").save(path)
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(error), match="day.state" if isinstance(error, OSError) else None):
        se.Histogram("new").save(path)
    assert (list(path.parent.iterdir()), list(se.load(path))) == ([path], list("old"))


@posix_only
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("os.fsync = lambda file: os.kill(os.getpid(), 9)", -9),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))", 1),
    ],
)
def test_a_save_that_is_killed_or_out_of_room(path, trouble, status):
    se.Histogram("old").save(path)
    code = f"import os, resource, streament; {trouble}; streament.Histogram(range(99999)).save({str(path)!r})"
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(se.__file__).parents[1], capture_output=True)
    assert (done.returncode, list(se.load(path))) == (status, list("old"))
    if status == 1 or sys.platform == "linux":
        assert list(path.parent.iterdir()) == [path]


@posix_only
def test_a_save_follows_a_link_and_keeps_the_mode(path, temporary_file):
    (link := path.with_name("latest")).symlink_to(path.name)
    se.Histogram("old").save(link)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    se.Histogram("new").save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, list(se.load(path))) == (True, 0o640, list("new"))


@posix_only
def test_only_a_regular_file_is_replaced(path):
    os.mkfifo(path)
    for target, cause in (path, "regular file"), (path.parent, "regular file"), (path.parent / "a/b", "a/b"):
        with pytest.raises(OSError, match=cause):
            se.Histogram().save(target)
    assert path.is_fifo()
