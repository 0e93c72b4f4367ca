import datetime
import json
import math
from decimal import Decimal

import numpy as np
import pytest

from streament.base.text import display_width, printable, sparkline, to_json
from streament.measures import Estimate


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("GET /é 西瓜", "GET /é 西瓜"),
        ("\x1b]0;x\x07\r\n\t\x7f", r"\x1b]0;x\x07\r\n\t\x7f"),
        ("\x9b\u202e\u2066\u2028\U000e0041", r"\u009b\u202e\u2066\u2028\U000e0041"),
        ("\udcff\ud800", r"\xff\ud800"),
        ("می\u200cروم", "می\u200cروم"),
        (None, "None"),
        ("None", "'None'"),
        ("", "''"),
        ("a ", "'a '"),
        (("a\n", None, (1, 2.5)), r"(a\n, None, (1, 2.5))"),
        (b"\xff", r"b'\xff'"),
        (ValueError("\x1b"), r"\x1b"),
    ],
)
def test_printable(value, shown):
    assert printable(value) == shown


def test_widths_are_in_terminal_cells():
    assert [display_width(text) for text in ("ab", "西瓜", "e\u0301")] == [2, 4, 1]
    assert [printable("西瓜西", width) for width in (6, 5, 4, 1, 0)] == ["西瓜西", "西瓜…", "西…", "…", ""]
    assert [printable("abcd", width) for width in (4, 3)] == ["abcd", "ab…"]


def test_sparkline():
    assert sparkline(range(8)) == "▁▂▃▄▅▆▇█"
    assert sparkline([1, None, math.nan, math.inf, 2]) == "▁  ██"
    assert (sparkline([]), sparkline([None]), sparkline([3, 3])) == ("", " ", "▁▁")


@pytest.mark.parametrize(
    ("value", "parsed"),
    [
        ([math.inf, -math.inf, math.nan, np.float32("inf")], ["inf", "-inf", None, "inf"]),
        ((np.int64(2**62), np.True_, np.arange(2), np.longdouble(0.5)), [2**62, True, [0, 1], 0.5]),
        (datetime.datetime(2024, 1, 2, 3, tzinfo=datetime.UTC), "2024-01-02T03:00:00+00:00"),
        ([b"a\xff", Decimal("1.10"), "a\udcff\ud800"], [r"a\xff", "1.10", r"a\xff\ud800"]),
        (Estimate(1, 0, 1, math.inf), {"value": 1, "stderr": 0, "low": 1, "high": "inf"}),
        ({("a", "b"): 1, "\udcff": 2}, {"(a, b)": 1, r"\xff": 2}),
        ({1: "number", "1": "text"}, {"1": "number", "'1'": "text"}),
        ("\x1b\x7f\x9b\u202e", "\x1b\x7f\x9b\u202e"),
    ],
)
def test_json_is_strict_and_safe(value, parsed):
    text = to_json(value)
    assert text.isascii() and text.isprintable()
    assert json.loads(text, parse_constant=pytest.fail) == parsed
