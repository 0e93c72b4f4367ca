"""The slow, obvious reading of a format with one record a line."""

import re

IGNORED = object()


def text(value):
    return None if value is None else value.decode("utf-8", "surrogateescape")


def read(data, read_line):
    """The rows, their line numbers, and the numbers of the lines for which read_line gives None."""
    rows, row_lines, bad_lines = [], [], []
    for number, line in enumerate(data.split(b"\n"), 1):
        line = re.sub(rb"\A(?:\0|\xef\xbb\xbf)+", b"", line.rstrip(b"\r"))
        row = IGNORED if re.fullmatch(rb"[ \t\r]*", line) else read_line(line)
        if row is None:
            bad_lines.append(number)
        elif row is not IGNORED:
            rows.append(tuple(map(text, row)))
            row_lines.append(number)
    return rows, row_lines, bad_lines
