"""Every target, by the name that the command line takes."""

from . import csv_format, line_formats, states, times
from .engine import Target

TARGETS: dict[str, Target] = {
    "access": line_formats.ACCESS,
    "csv": csv_format.CSV,
    "jsonl": line_formats.JSON,
    "lines": line_formats.LINES,
    "logfmt": line_formats.LOGFMT,
    "state": states.STATES,
    "times": times.TIMES,
    "w3c": line_formats.W3C,
    "zeek": line_formats.ZEEK,
}
