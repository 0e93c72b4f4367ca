import csv
import io
import random

import pytest

from streament._kernels.scanners.csv.headings import Headings
from streament._kernels.scanners.csv.scanner import CsvScanner
from streament._kernels.scanners.scanner import PADDING, BadRecord
from tests.twins.csv_twin import count_lines, read_csv


def scan(data, field_count, block=1 << 20, strict=False, names=(), has_titles=False, **dialect):
    dialect = {"delimiter": 44, "quote": 34, "escape": None, "trim": True, **dialect}
    headings = Headings(b"", names, bool(names), has_titles)
    scanner = CsvScanner(range(field_count), field_count, strict, headings=headings, **dialect)
    rows, start, stop = [], 0, -1
    while stop < len(data):
        stop = min(len(data), stop + block)
        # The padding is hostile: nothing in it may count.
        buffer = data[:stop] + (b'\n",\r' * PADDING)[stop % 4 :][:PADDING]
        start = scanner.scan(buffer, start, stop, stop == len(data))
        rows += map(list, zip(*scanner.columns, strict=True))
    return rows, scanner


def soup(rng, pieces):
    weights = [rng.random() ** 2 for _ in pieces]
    return b"".join(rng.choices(pieces, weights, k=rng.choice([3, 20, 150, 700])))


PIECES = [b",", b'"', b'""', b"\n", b"\r\n", b"\r", b" ", b"a", b"\xc3\xa9", b"\\", b"x" * 9, b"\0", b'","']
HEADINGS = [b"\nk,n\n", b'\n"n", k', b"\nv,k,n", b"\n# ", b"\nTitle\n", b"\xef\xbb\xbf", b"1"]


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_match_the_twin(seed, vector_path):
    rng = random.Random(seed)
    for _ in range(150):
        data, width = soup(rng, PIECES + HEADINGS), rng.choice([1, 2, 3, 40])
        dialect = {
            "quote": rng.choice([34, 34, 34, None]),
            "escape": rng.choice([None, None, 92]),
            "trim": rng.random() < 0.5,
            "names": [b"k", b"n", b"v"][:width] if width in (2, 3) else [],
            "has_titles": rng.random() < 0.5,
        }
        expected, rejected = read_csv(data, width, **dialect)
        rows, scanner = scan(data, width, rng.choice([2, 7, 64, 1000, 1 << 20]), **dialect)
        assert (rows, scanner.skipped) == (expected, len(rejected)), (data, dialect)
        assert scanner.skipped_lines == rejected[:5]
        assert scanner.lines == count_lines(data)


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_match_the_csv_module(seed, vector_path):
    rng = random.Random(seed)
    for _ in range(60):
        # The last line closes any open quote, which the csv module would take in silence.
        data = soup(rng, [piece for piece in PIECES if piece != b"\0"]) + b'\nx"\n'
        # It also takes a field that spans lines and ends badly, so leave out the first line of each.
        while bad_lines := read_csv(data, 1000, trim=False)[1]:
            lines = data.splitlines(keepends=True)
            data = b"".join(lines[: bad_lines[0] - 1] + lines[bad_lines[0] :]) + b"x\n"
        expected = [row for row in csv.reader(io.StringIO(data.decode(), newline="")) if any(row)]
        width = max(map(len, expected))
        rows, _ = scan(data, width, rng.choice([5, 64, 1 << 20]), strict=True, trim=False)
        assert [row for row in rows if any(row)] == [
            [field or None for field in row] + [None] * (width - len(row)) for row in expected
        ]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_written_rows_come_back(quoting, line_end, vector_path):
    rng = random.Random(1)
    pieces = ["a", "é", '"', ",", "\n", "\r\n", "1,2\n", " ", "long value " * 5]
    rows = [["x" + "".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(3)] for _ in range(1500)]
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator=line_end).writerows(rows)
    for block in (997, 1 << 20):
        assert scan(text.getvalue().encode(), 3, block, strict=True, trim=False)[0] == rows


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b'a,b\n"x\ny",1\n1,2,3\n', 4, "3 fields, but 2"),
        (b'a,b\n\n1,"2\n3,4\n', 3, "never closes"),
        (b'a,b\n1,"2\n3,4\n5,"a b"\n', 2, "on a later line"),
    ],
)
def test_a_bad_record_names_its_line(data, line, cause):
    with pytest.raises(BadRecord) as caught:
        scan(data, 2, strict=True)
    assert caught.value.line == line
    assert cause in caught.value.cause


def test_short_rows_are_padded_and_repeated_headers_dropped():
    rows, scanner = scan(b"1,2\n\xef\xbb\xbfk,n\r\n3\nk,n\n4,5,,\n", 2, names=[b"k", b"n"])
    assert rows == [["1", "2"], ["3", None], ["4", "5"]]
    assert (scanner.padded, scanner.first_padded_line) == (1, 3)
    assert scanner.line_of_row(2) == 5


@pytest.mark.parametrize("seed", range(6))
def test_long_input_matches_the_twin(seed, vector_path):
    """Long enough to cross the pieces and stretches that a block is parsed in."""
    rng = random.Random(seed)
    data = b"".join(soup(rng, PIECES) for _ in range(100)) + b'"' + b"y" * 40_000 + b'"\n1\n'
    dialect = {"escape": [None, 92][seed % 2], "trim": seed % 3 == 0}
    expected, rejected = read_csv(data, 20, **dialect)
    rows, scanner = scan(data, 20, **dialect)
    assert (rows, scanner.skipped, scanner.lines) == (expected, len(rejected), count_lines(data))
