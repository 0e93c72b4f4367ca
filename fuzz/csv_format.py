"""The target for CSV, in a dialect and with wanted columns that are drawn for each case."""

import random

from streament._kernels.scanners.csv.headings import Headings
from streament._kernels.scanners.csv.scanner import CsvScanner
from tests.twins.csv_twin import count_lines, read_csv

from .engine import Target
from .feeding import read_in_blocks


def check(data: bytes, rng: random.Random) -> None:
    delimiter = rng.choice([b",", b",", b"\t", b";"])
    data = data.replace(b",", delimiter)
    dialect = {
        "delimiter": ord(delimiter),
        "quote": rng.choice([ord('"'), ord('"'), ord('"'), None]),
        "escape": rng.choice([None, None, ord("\\")]),
        "trim": rng.random() < 0.5,
    }
    field_count = rng.choice([1, 2, 3, 3, 3, 40])
    wanted = rng.sample(range(field_count), rng.randint(0, field_count))
    names, has_titles = [b"k", b"n", b"v"] if field_count == 3 else [], rng.random() < 0.5
    doubts = rng.choice([(), (), ("escape", "quote", "width")])
    headings = Headings(b"", names, bool(names), has_titles)
    scanner = CsvScanner(
        wanted, field_count, False, headings=headings, doubts=doubts, most_fields=5, **dialect
    )
    rows, _ = read_in_blocks(scanner, data, rng)
    if scanner.proofs:
        return  # the twin keeps to one dialect
    expected, bad_lines = read_csv(data, field_count, names=names, has_titles=has_titles, **dialect)
    assert rows == [tuple(row[place] for place in wanted) for row in expected], (wanted, field_count, dialect)
    assert (scanner.skipped, scanner.skipped_lines) == (len(bad_lines), bad_lines[:5]), (field_count, dialect)
    assert scanner.lines in (count_lines(data), len(data.splitlines()))  # an escape may join filler to a row


CSV = Target(
    check,
    [
        b"k,n,v\n",
        b"a,1,a value of more than sixteen bytes\r\n",
        b'"a","x\ny","say ""hi"", twice"\n',
        b'b,5" disk,\r',
        b' a , "b" ,c\\,d\n',
        b",,\n",
        b'Title\n"v",k,n\n',
        b"# paused\n",
        b'"a field that is long enough to cross from one chunk of sixty-four bytes to the next",\xc3\xa9\n',
    ],
    [b",", b'"', b'""', b'","', b',"', b'"\n', b"\\", b" ", b"\r", b"a", b"\0", b"\xef\xbb\xbf"],
)
