"""What detection makes of a text, in a form that fits on one line of a test."""

from streament.io.formats.csv.table import detect_table
from streament.io.options import parse_read_options

PROSE = "prose"


def detected(text, wanted=(), name="data", ended=True, follows_headerless=False, proven=(), **options):
    known = {"follows_headerless": follows_headerless, "proven": dict(proven)}
    return detect_table(name, text.encode(), "utf-8", ended, parse_read_options(options), wanted, **known)


def reading(text, **given):
    """The names as "a|b", or "#2" for two numbered columns, and how many lines stand above the first row."""
    table = detected(text, **given)
    if table.is_prose:
        return PROSE
    is_numbered = table.names == [f"column{at + 1}" for at in range(len(table.names))]
    return f"#{len(table.names)}" if is_numbered else "|".join(table.names), table.lines


def rows(pattern, count=8):
    """Lines in which @ is 1, 2, ... and ~ is aa, bb, ..."""
    lines = (pattern.replace("@", str(n + 1)).replace("~", chr(ord("a") + n % 26) * 2) for n in range(count))
    return "".join(line + "\n" for line in lines)
