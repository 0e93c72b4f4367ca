import pytest

from fuzz.feeding import feed, rows_of
from streament._kernels.scanners.jsonl import JsonScanner
from streament._kernels.scanners.lines import LineScanner
from streament._kernels.scanners.scanner import PADDING, BadRecord


@pytest.mark.parametrize("block", [1, 2, 5, 1000])
def test_line_ends_blank_lines_and_byte_order_marks(block, vector_path):
    scanner = LineScanner(True)
    data = b"\xef\xbb\xbfa\r\n\n \t\r\n b \n\xef\xbb\xbf\n\xef\xbb\xbf-\n\xff\n\xfe"
    assert rows_of(scanner, data, block) == [("a",), (" b ",), ("-",), ("\udcff",), ("\udcfe",)]
    assert (scanner.lines, scanner.skipped, scanner.seen) == (8, 0, [True])


@pytest.mark.parametrize(
    "filler", [bytes(1), bytes(20_001), b"\0\0\xef\xbb\xbf", b"\xef\xbb\xbf" * 2 + b"\0"], ids=len
)
@pytest.mark.parametrize("block", [7, 4096, 1 << 20])
def test_zeros_and_marks_before_a_row_are_no_part_of_it(filler, block):
    scanner = JsonScanner(["a"], True)
    assert rows_of(scanner, filler.join([b"", b'{"a":1}\n', b"\n", b'{"a":2}\n', b""]), block) == [
        ("1",),
        ("2",),
    ]
    assert scanner.lines == 3


def test_a_hole_is_consumed_before_its_line_ends():
    assert LineScanner(True).scan(b"a\n" + bytes(50_000) + b"b" + bytes(PADDING), 0, 50_003, False) == 50_002


def test_a_line_waits_for_its_end():
    scanner = LineScanner(True)
    assert scanner.scan(b"GET\nGE" + b"\n" * PADDING, 0, 6, False) == 4
    assert scanner.columns[0].tolist() == ["GET"]


@pytest.mark.parametrize("block", [4096, 50_000, 1 << 20])
def test_lines_of_any_length_cross_slabs(block, vector_path):
    lines = ["x" * length for length in [1] * 9000 + [16_383, 16_384, 3, 70_000, 200] * 2 + [40_000]]
    assert rows_of(LineScanner(True), "\n".join(lines).encode(), block) == [(line,) for line in lines]


def test_rows_and_bad_lines_know_their_line_numbers():
    data = b'{"a":1}\n\noops\n{"a":2}\n'
    scanner = JsonScanner(["a"], False)
    scanner.lines = 100
    assert next(feed(scanner, data, 100)) == [("1",), ("2",)]
    assert [scanner.line_of_row(0), scanner.line_of_row(1), scanner.skipped_lines] == [101, 104, [103]]
    with pytest.raises(IndexError):
        scanner.line_of_row(2)
    with pytest.raises(BadRecord, match="JSON object") as caught:
        rows_of(JsonScanner(["a"], True), data)
    assert caught.value.line == 3


@pytest.mark.parametrize(
    ("value", "is_ascii"), [("e", True), (r"\u0065", True), (r"\u00e9", False), ("é", False)]
)
def test_ascii_is_claimed_only_when_true(value, is_ascii):
    scanner = JsonScanner(["a"], True)
    rows_of(scanner, f'{{"a":"{value}"}}\n'.encode())
    assert scanner.ascii is is_ascii
