import pytest

from fuzz.feeding import rows_of
from streament._kernels.scanners.logfmt import LogfmtScanner, field_names


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("b=1 a=x", "x"),
        ("b=1\ta=/p?q=1  ", "/p?q=1"),
        (r'a="say \"hi\"\n\u00e9 \\ C:\q" b=1', 'say "hi"\né \\ C:\\q'),
        ('b="a=1"', None),
        ("a= b=1", None),
        ('a="" b=1', ""),
        ("a='' b=1", ""),
        ("a=task started n=1", "task started"),
        ("n=1 a=could not open (x): no  file ", "could not open (x): no  file"),
        ("a=2024-01-31 10:00:00 n=1", "2024-01-31 10:00:00"),
        ("a=3 files copied", "3 files copied"),
        ("a=GET /b?c=d n=1", "GET /b?c=d"),
        ("a=called f(x=1) twice", "called f(x=1) twice"),
        ("a=1 cached b=2", "1"),
        ("a=5 ms b=2", "5 ms"),
        ("b=2 a=1.5 seconds", "1.5 seconds"),
        ("a=5 second_try", "5"),
        ('b="x y" a', "true"),
        ("a='GET /a' b=1", "GET /a"),
        ("a='it's b=2' b=1", "it's b=2"),
        ("a='tis b=1", "'tis"),
        ("a=1, b=2", "1"),
        ("b=2; a=x y;", "x y"),
        ('a="x,", b=2', "x,"),
        ("b=1 a=x, c=2", "x,"),
        ("f(x)=1 g{y,z}=2 a=3", "3"),
        ("b=1 a", "true"),
        ("a b=1", "true"),
        ("a=1 a=2", "2"),
    ],
)
def test_a_value_is_the_same_whether_parsed_or_guessed(line, expected):
    assert rows_of(LogfmtScanner(["a"], True), f"{line}\n{line}\r\n".encode()) == [(expected,)] * 2


@pytest.mark.parametrize(
    "line",
    [
        "starting the server",
        "could not bind to port=80",
        "ValueError: a=1 b=2",
        "Traceback (most recent call last):",
        "    timeout=5,",
        "\tat com.example.Main.run(Main.java:3)",
        "main.run(a=1)",
        "a = 1",
        'a=1 msg="cut',
        'a=1 msg="cua=1 msg="whole"',
    ],
)
def test_prose_stack_traces_and_cut_lines_are_no_records(line):
    scanner = LogfmtScanner(["a", "msg"], False)
    assert rows_of(scanner, f"a=1\n{line}\na=2".encode()) == [("1", None), ("2", None)]
    assert (scanner.skipped_lines, scanner.seen) == ([2], [True, False])


def test_field_names_come_from_records_in_order():
    assert field_names(b"z=1 a.b=2\nsome words here\nz=1 flag f(x)=\n") == ["z", "a.b", "flag", "f(x)"]
