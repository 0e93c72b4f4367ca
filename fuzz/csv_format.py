"""The target for CSV, in a dialect and with wanted columns that are drawn for each case."""

import random

from streament._kernels.scanners.csv.scanner import CsvScanner
from streament._kernels.scanners.scanner import BadRecord
from tests.twins.csv_twin import read_csv

from .engine import Target
from .feeding import read_in_blocks

MOST_UNCLOSED_QUOTES = 100  # the scanner gives up after these, even when it may skip


def check(data: bytes, rng: random.Random) -> None:
    delimiter = rng.choice([b",", b",", b"\t", b";"])
    data = data.replace(b",", delimiter)
    dialect = {
        "delimiter": ord(delimiter),
        "quote": rng.choice([ord('"'), ord('"'), ord('"'), None]),
        "escape": rng.choice([None, None, ord("\\")]),
        "trim": rng.random() < 0.5,
        "header": rng.choice([b"", delimiter.join([b"k", b"n", b"v"])]),
    }
    field_count = rng.choice([1, 2, 3, 3, 3, 40])
    wanted = rng.sample(range(field_count), rng.randint(0, field_count))
    scanner = CsvScanner(wanted, field_count, False, **dialect)
    expected, bad_lines = read_csv(data, field_count, **dialect)
    try:
        rows, _ = read_in_blocks(scanner, data, rng)
    except BadRecord as error:
        assert error.line in bad_lines[MOST_UNCLOSED_QUOTES:]
        return
    assert rows == [tuple(row[place] for place in wanted) for row in expected], (wanted, field_count, dialect)
    assert (scanner.skipped, scanner.skipped_lines) == (len(bad_lines), bad_lines[:5]), (field_count, dialect)
    assert scanner.lines == len(data.splitlines())


CSV = Target(
    check,
    [
        b"k,n,v\n",
        b"a,1,a value of more than sixteen bytes\r\n",
        b'"a","x\ny","say ""hi"", twice"\n',
        b'b,5" disk,\r',
        b' a , "b" ,c\\,d\n',
        b",,\n",
        b'"a field that is long enough to cross from one chunk of sixty-four bytes to the next",\xc3\xa9\n',
    ],
    [b",", b'"', b'""', b'","', b',"', b'"\n', b"\\", b" ", b"\r", b"a"],
)
