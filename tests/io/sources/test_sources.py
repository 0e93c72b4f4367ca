"""Paths, globs, pipes, URLs and archives."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import zipfile
import zlib
from pathlib import Path

import pytest

import streament as se
from streament.errors import DataError
from streament.io.sources import files, streams
from streament.io.sources.globs import expand
from streament.io.sources.order import oldest_first, rotations_in_order

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = {"gzip": gzip.compress, "zstd": zstd.compress, "bzip2": bz2.compress, "xz": lzma.compress}
DATA = b"c\na\na\nb\nb\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs named pipes and signals")


class Trickle(io.RawIOBase):
    """Gives a few bytes at a time, as a pipe may."""

    def __init__(self, *pieces):
        self.pieces = list(pieces)

    def read(self, size=-1):
        return self.pieces.pop(0) if self.pieces else b""


def counts(source, **options):
    return se.scan(source, ["c"], **options)["c"].to_dict()


@pytest.mark.parametrize("kind", PACKERS)
def test_archives_of_several_members(tmp_path, kind):
    packed = PACKERS[kind](b"c\na\na\n") + PACKERS[kind](b"") + PACKERS[kind](b"b\nb\n")
    (tmp_path / "plain.csv").write_bytes(packed)
    for source in (tmp_path / "plain.csv", Trickle(*(bytes([byte]) for byte in packed))):
        assert counts(source) == {"a": 2, "b": 2}


@pytest.mark.parametrize("kind", PACKERS)
def test_a_damaged_archive_is_an_error(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 4096)
    rng, path = random.Random(1), tmp_path / "log"
    member = PACKERS[kind](b"c\n" + b"".join(b"%d\n" % rng.randrange(999) for _ in range(30_000)))
    for threads in (1, 2):
        path.write_bytes(member * 2)
        assert se.scan(path, threads=threads).total == 60_001
        for size in (20, len(member) - 1, len(member) + 5, 2 * len(member) - 3):
            path.write_bytes((member * 2)[:size])
            with pytest.raises(DataError, match=f"log: the {kind} data is cut short"):
                se.scan(path, threads=threads)
        path.write_bytes(member + b"garbage!" * 4 + member)
        with pytest.raises(DataError, match="corrupt"):
            se.scan(path, threads=threads)


@pytest.mark.parametrize("flags", range(0, 32, 2))
def test_a_gzip_header_may_be_cut_anywhere(flags):
    fields = {4: b"\6\0BC\2\0ab", 8: b"name.csv\0", 16: b"remark\0"}
    header = b"\x1f\x8b\x08%c\0\0\0\0\0\0" % flags + b"".join(it for bit, it in fields.items() if flags & bit)
    if flags & 2:
        header += zlib.crc32(header).to_bytes(4, "little")[:2]
    packed = b"".join(header + gzip.compress(data)[10:] for data in (b"c\na\n", b"b\n"))
    for cut in range(1, len(packed)):
        assert counts(Trickle(packed[:cut], packed[cut:])) == {"a": 1, "b": 1}
    assert counts(Trickle(*(bytes([byte]) for byte in packed))) == {"a": 1, "b": 1}
    with pytest.raises(DataError, match="cut short"):
        counts(io.BytesIO(packed + header[:-1]))


def test_a_wrong_gzip_checksum_is_an_error():
    packed = bytearray(gzip.compress(DATA))
    packed[-6] ^= 1
    with pytest.raises(DataError, match="corrupt"):
        counts(io.BytesIO(packed))


def test_a_line_end_split_between_reads():
    profile = se.scan(Trickle(b'k\r\n"a"\r', b"\na\r\n"), ["k"])
    assert (profile.total, profile.entropy("k")) == (2, 0)


def test_globs_lists_and_odd_names(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("a[1].csv", "b.csv", "deep/c.csv"):
        (tmp_path / name).write_bytes(DATA)
    assert counts(tmp_path / "a[1].csv")["a"] == 2
    assert counts(str(tmp_path / "*"))["a"] == 4
    assert counts([tmp_path / "**" / "*.csv", io.BytesIO(DATA)])["a"] == 8
    for missing in ("none.csv", "*.tsv"):
        with pytest.raises(FileNotFoundError, match="sv"):
            se.read(tmp_path / missing)
    with pytest.raises(IsADirectoryError, match="glob"):
        counts(tmp_path)


@pytest.mark.parametrize("source", [io.StringIO("a"), b"c\na\n", 3, [None]])
def test_what_is_no_source(source):
    with pytest.raises(TypeError):
        counts(source)


def test_rotated_logs_are_read_oldest_first(tmp_path):
    for order in (["x.log.10.gz", "x.log.2.gz", "x.log.1", "x.log"], ["y-20240131.gz", "y-20240201", "y"]):
        for name in order:
            (tmp_path / name).write_text(f"c\n{name}\n")
        for source in (tmp_path / f"{order[0][0]}*", sorted(tmp_path / name for name in order)):
            assert next(se.read(source, ["c"]))["c"].tolist() == order
    named = [files.Source(name) for name in ("part10", "part2")]
    assert rotations_in_order(named) == named
    assert oldest_first(named) == named[::-1]


def test_empty_files(tmp_path):
    (tmp_path / "empty").touch()
    assert counts(tmp_path / "empty") == {}
    assert list(se.read(io.BytesIO(gzip.compress(b"\n\n")), ["c"])) == []
    with pytest.raises(DataError, match="is empty"):
        se.scan(tmp_path / "empty")


def test_urls():
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.pipe({"/streament/a.csv": b"c\n" + b"a\n" * 3_000_000, "/streament/b.gz": gzip.compress(DATA)})
    try:
        assert counts("memory://streament/*", threads=2) == {"a": 3_000_002, "b": 2}
        with pytest.raises(FileNotFoundError):
            counts("memory://streament/none.csv")
    finally:
        memory.rm("/streament", recursive=True)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(DATA))))
    assert counts("-") == {"a": 2, "b": 2}


@posix_only
def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=(b"c\n" + b"a\n" * 900_000,))
    writer.start()
    assert counts(tmp_path / "pipe") == {"a": 900_000}
    writer.join()


@posix_only
def test_ctrl_c_ends_a_blocked_read():
    script = "import streament as se; se.scan('-', progress=lambda *_: print(flush=True))"
    pipe = subprocess.PIPE
    root = Path(se.__file__).parents[1]
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=pipe, stdout=pipe, stderr=pipe, cwd=root
    ) as child:
        child.stdin.write(b"c\n" + b"a\n" * 100_000)
        child.stdin.flush()
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        child.wait(20)
        assert child.stderr.read().endswith(b"KeyboardInterrupt\n")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_file_that_shrinks_is_an_error(tmp_path, threads):
    path = tmp_path / "log"
    path.write_bytes(b"c\n" + b"a\n" * 4_000_000)
    with pytest.raises(DataError, match="became shorter"):
        counts(path, threads=threads, progress=lambda *_: os.truncate(path, 100))


def test_only_the_process_that_listed_a_file_knows_its_inode(tmp_path):
    for name in "log", "copy":
        (tmp_path / name).write_bytes(DATA)
    (listed,) = expand(tmp_path / "log")
    sent = pickle.loads(pickle.dumps(listed))  # as to a worker in a container, with the same process id
    os.replace(tmp_path / "copy", tmp_path / "log")
    assert counts([sent]) == {"a": 2, "b": 2}
    with pytest.raises(DataError, match="was replaced"):
        counts([listed])


def test_a_read_error_in_one_thread_is_raised(tmp_path, monkeypatch):
    class Failing(io.FileIO):
        def readinto(self, buffer):
            if self.tell() > 7_000_000:
                raise OSError(5, "Input/output error")
            return super().readinto(buffer)

    (tmp_path / "log").write_bytes(b"c\n" + b"a\n" * 4_000_000)
    monkeypatch.setattr(files.LocalFile, "open", lambda self: Failing(self.path))
    with pytest.raises(OSError, match="Input/output"):
        counts(tmp_path / "log", threads=2)


def test_an_abandoned_reader_leaves_no_thread(tmp_path):
    (tmp_path / "log").write_bytes(gzip.compress(b"c\n" + b"a\n" * 9_000_000, 1))
    before = set(threading.enumerate())
    reader = se.read(tmp_path / "log", chunk_rows=500_000, threads=2)
    next(reader)
    assert len(set(threading.enumerate()) - before) == 1
    del reader
    assert set(threading.enumerate()) <= before


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(name, "a,b\n1,2\n")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped("xl/workbook.xml"), "spreadsheet workbook"),
        (zipped("table.csv"), "zip archive"),
        (random.Random(0).randbytes(5000), "binary file"),
        (b'[{"a": 1}, {"a": 2}]', "JSON array"),
        (b'[\n  {\n    "a": 1\n  }\n]\n', "JSON array"),
        (b'{\n  "a": 1\n}\n', "many lines"),
        (b"<!DOCTYPE html>\n<p>Not found", "HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(data, message):
    with pytest.raises(DataError, match=message):
        se.scan(io.BytesIO(data))
