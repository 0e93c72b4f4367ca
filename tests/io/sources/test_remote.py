"""URLs: archives, caches and servers, all on this machine."""

import gzip
import io
import pickle
import random
import re
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import streament as se
from streament.io.sources.globs import expand

fsspec = pytest.importorskip("fsspec")
VALUES = [f"value {number:030}" for number in random.Random(0).choices(range(50), k=160_000)]
TABLE = "\n".join(["c", *VALUES, ""]).encode()  # more than a block of fsspec's, and than two ranges
COUNTS = Counter(VALUES)


def counts(source, **options):
    return se.scan(source, ["c"], threads=4, **options)["c"].to_dict()


def as_parquet(values):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    file = io.BytesIO()
    parquet.write_table(arrow.table({"c": values}), file, row_group_size=40_000, use_dictionary=False)
    return file.getvalue()


def write_tar(path, members, mode="w"):
    with tarfile.open(path, mode, **({"compresslevel": 1} if "gz" in mode else {})) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize(("name", "mode"), [("logs.tar", "w"), ("logs.tar.gz", "w:gz")])
def test_members_of_a_tar_archive(tmp_path, name, mode):
    members = {"b.csv": TABLE, "a.csv": gzip.compress(TABLE, 1), "c.csv": b"", "d.csv": as_parquet(VALUES)}
    write_tar(tmp_path / name, members, mode)
    assert counts(f"tar://*.csv::{tmp_path / name}") == Counter(VALUES * 3)
    assert counts(f"tar://b.csv::{tmp_path / name}") == COUNTS


def test_a_member_is_read_again_after_a_wrong_guess(tmp_path):
    data = b"c\tn\n" + b"a\t1\n" * 30_000 + b'"open\t1\n' + b"a\t1\n" * 9
    write_tar(tmp_path / "logs.tar", {"a.tsv": data})
    assert counts(f"tar://*::{tmp_path / 'logs.tar'}") == {"a": 30_009, '"open': 1}


def test_members_of_a_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for name in "a[1].csv", "a1.csv", "out/_committed_1", "out/.a.csv.crc":
            archive.writestr(name, TABLE if name.endswith("csv") else b"c\nno row\n")
    assert counts(f"zip://**::{tmp_path / 'logs.zip'}") == Counter(VALUES * 2)
    assert [it.path for it in expand(f"zip://a[1].csv::{tmp_path / 'logs.zip'}")] == ["a[1].csv"]


class Bucket(fsspec.AbstractFileSystem):
    """Keeps its listings, as the file systems of object stores do."""

    protocol = "bucket"
    objects = None

    def ls(self, path, detail=True, **options):
        if path not in self.dircache:
            held = [(name, data) for name, data in self.objects.items() if name.startswith(path)]
            self.dircache[path] = [{"name": name, "size": len(data), "type": "file"} for name, data in held]
        return self.dircache[path]

    def cat_file(self, path, start=None, end=None, **options):
        return self.objects[path][start:end]

    def invalidate_cache(self, path=None):
        self.dircache.clear()


@pytest.fixture
def bucket():
    fsspec.register_implementation("bucket", Bucket, clobber=True)
    Bucket.objects = {"logs/a.csv": b"c\na\n"}
    return Bucket.objects


@pytest.mark.parametrize("url", ["bucket://logs/*.csv", "simplecache::bucket://logs/*.csv"])
def test_each_scan_sees_what_is_there_now(bucket, url):
    assert counts(url) == {"a": 1}
    bucket["logs/b.csv"] = b"c\nb\n"
    assert counts(url) == {"a": 1, "b": 1}
    bucket["logs/a.csv"] += b"a\n"
    assert counts(url) == {"a": 2, "b": 1}
    del bucket["logs/b.csv"]
    assert counts(url) == {"a": 2}


def test_tasks_do_not_share_a_connection(bucket):
    sent = pickle.dumps(expand("bucket://logs/a.csv")[0])
    assert pickle.loads(sent).system is not pickle.loads(sent).system


class Handler(BaseHTTPRequestHandler):
    """The path says how the server behaves."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body = self.answer()
        self.wfile.write(body[:-1000] if "cut" in self.path else body)

    def answer(self):
        body, status, headers = self.server.body, 200, {}
        if "packed" in self.path and "gzip" in self.headers["Accept-Encoding"]:
            body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        if "ranges" in self.path and self.headers["Range"]:
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            body, status = body[first : last + 1], 206
        if "unsized" not in self.path:
            headers["Content-Length"] = str(len(body))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web():
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.body = f"http://127.0.0.1:{server.server_port}", TABLE
        server.handle_error = lambda *request: None  # a client may hang up
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "path", ["plain", "ranges", "unsized", "packed", "packed/ranges", "a?f[day]=1", "ranges?fields=*"]
)
def test_any_web_server(web, path):
    assert counts(f"{web.url}/{path}") == COUNTS
    for web.body in as_parquet(VALUES), gzip.compress(TABLE, 1):
        assert counts(f"{web.url}/{path}") == COUNTS
    web.body = b"c\na\n"
    assert counts(f"{web.url}/{path}") == {"a": 1}


def test_ranges_are_used_where_the_server_has_them(web):
    assert [it.size for it in expand([f"{web.url}/ranges", f"{web.url}/plain"])] == [len(TABLE), None]


def test_a_download_that_breaks_off_is_an_error(web):
    with pytest.raises(pytest.importorskip("aiohttp").ClientPayloadError):
        counts(f"{web.url}/cut")


@pytest.fixture
def ftp(tmp_path):
    servers = pytest.importorskip("pyftpdlib.servers")
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler

    class Anonymous(FTPHandler):
        authorizer = DummyAuthorizer()

    Anonymous.authorizer.add_anonymous(str(tmp_path))
    server, done = servers.FTPServer(("127.0.0.1", 0), Anonymous), threading.Event()

    def serve():
        while not done.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    yield f"ftp://127.0.0.1:{server.address[1]}"
    done.set()
    thread.join()


def test_files_of_an_ftp_server(ftp, tmp_path):
    for name, data in {"a": TABLE, "b": gzip.compress(TABLE, 1), "c": as_parquet(VALUES)}.items():
        (tmp_path / name).write_bytes(data)
    assert counts(f"{ftp}/*") == Counter(VALUES * 3)
