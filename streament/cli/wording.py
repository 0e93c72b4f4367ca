"""Rewrites the keyword arguments in the library's messages as flags."""

import re

_KEYWORDS = (
    "bad_rows base clean convert delimiter encoding escape every exclude format half_life header measure "
    "memory missing missing_values names pairs pattern quote skip_rows target threads time time_format "
    "where window"
)
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Quoted text is a user's, and stays as it is. So does a path such as logs/time=09/a.csv.
_KEYWORD_OR_QUOTED = rf"""(?x)
    (?<!\w){_QUOTED}
  | (?<![^\s(]) (?P<keyword>{_KEYWORDS.replace(" ", "|")})
    (?: = (?: \{{ (?P<column>{_QUOTED}) :\ (?P<function>[^{{}}]*) \}}
            | (?P<value>{_QUOTED}|True|False|\d+) )?
      | (?<=_values) )
    (?=[\s,;:)]|\.?$|\.\s)
"""


def with_flags(message: str) -> str:
    """The message as it applies to the command line.

    >>> with_flags("check delimiter=, or pass bad_rows='skip' or header=False")
    'check --delimiter, or pass --bad-rows skip or --no-header'
    """
    return re.sub(_KEYWORD_OR_QUOTED, _as_flag, message)


def _as_flag(match: re.Match[str]) -> str:
    if match["keyword"] is None:
        return match[0]
    name, value = match["keyword"].replace("_", "-"), match["value"]
    if match["column"]:
        function = re.sub(r"se\.bins\(\[(.*)\]\)", r"bins:\1", match["function"]).removeprefix("str.")
        return f"--{name} {_as_word(match['column'])}={function.replace('...', 'EDGE,EDGE')}"
    if value in (None, "True", "False"):
        return f"--no-{name}" if value == "False" else f"--{name}"
    return f"--{name} {_as_word(value)}"


def _as_word(literal: str) -> str:
    """Without its quotes, unless a shell needs them."""
    return literal[1:-1] if re.fullmatch(r"""['"][\w.+-]+['"]""", literal) else literal
