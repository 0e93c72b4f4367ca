import pickle

import pytest

from fuzz.feeding import rows_of
from streament._kernels.scanners.directives import DirectiveScanner, Header


@pytest.mark.parametrize("block", [1, 10, 1000])
def test_columns_are_followed_by_name(block, vector_path):
    data = b"1 2\n#Date: x\n#Fields: a b\n3 4\n#Fields: c b a\r\n5 6 7\r\nx y\t-\t8 9\n#Fields: b\n0\n"
    scanner = DirectiveScanner(["a", "b", "d"], True, "w3c", ["a", "b"])
    rows = [row[:2] for row in rows_of(scanner, data, block)]
    assert rows == [("1", "2"), ("3", "4"), ("7", "6"), ("8 9", None), (None, "0")]
    assert (scanner.header, scanner.header_changes, scanner.seen) == (Header(("b",)), 2, [True, True, False])


def test_w3c_quotes():
    data = b'"x ""y"" z" ""\n"-" "a"b\n'
    rows = rows_of(DirectiveScanner(["a", "b"], True, "w3c", ["a", "b"]), data)
    assert rows == [('x "y" z', None), (None, '"a"b')]


def test_rows_of_the_wrong_length_are_rejected():
    scanner = DirectiveScanner(["a"], False, "w3c", [])
    assert rows_of(scanner, b'1 2\n#Fields: a b\n1\n1 2 3\n1 "cut\n1 2 \n3\t4\t\n') == [("1",), ("3",)]
    assert scanner.skipped_lines == [1, 3, 4, 5]


def test_timestamp_joins_date_and_time_unless_the_log_has_its_own():
    data = b"10:00:00 2024-01-31\n- 2024-01-31\n#Fields: date time timestamp\n1 2 3\n"
    rows = rows_of(DirectiveScanner(["timestamp"], True, "w3c", ["time", "date"]), data)
    assert rows == [("2024-01-31 10:00:00",), (None,), ("3",)]


def test_zeek_has_markers_and_no_quotes():
    data = b'#separator \\x09\n#fields\tts\tid.orig_h\n#types\ttime\taddr\n1.5\t"a b\n-\t(empty)\n#close\tx\n'
    rows = rows_of(DirectiveScanner(["id.orig_h", "ts"], True, "zeek", []), data)
    assert rows == [('"a b', "1.5"), ("", None)]


@pytest.mark.parametrize(
    ("written", "separator"), [(r"\x09", "\t"), (",", ","), (r"\x7c|", "||"), (" ", " ")]
)
def test_zeek_directives_are_obeyed_and_travel_in_the_header(written, separator):
    head = f"#separator {written}\n" + "#unset_field NA\n#empty_field EMPTY\n#fields a b\n".replace(
        " ", separator
    )
    body = "NA EMPTY\n- (empty)\n".replace(" ", separator).encode()
    first = DirectiveScanner(["a", "b"], True, "zeek", [])
    assert rows_of(first, head.encode() + body) == [(None, ""), ("-", "(empty)")]
    second = DirectiveScanner(["a", "b"], True, "zeek", pickle.loads(pickle.dumps(first.header)))
    assert rows_of(second, body) == [(None, ""), ("-", "(empty)")]


def test_a_quote_from_a_client_does_not_hide_a_line_that_has_no_quoting():
    rows = rows_of(DirectiveScanner(["a", "c"], True, "w3c", ["a", "b", "c"]), b'"x y 200\n"x y" 404\n')
    assert rows == [('"x', "200"), ('"x', "404")]


def test_a_real_log_whose_fields_change(shared_data):
    scanner = DirectiveScanner(["cs-method", "timestamp"], True, "w3c", [])
    rows = rows_of(scanner, (shared_data / "iis80_u_ex130609.log").read_bytes())
    assert [method for method, _ in rows] == ["GET"] * 17
    assert rows[0][1] == "2013-06-09 17:49:17"
