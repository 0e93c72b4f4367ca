"""The second step: how many comments, titles and facts stand above the table."""

from collections.abc import Sequence
from itertools import takewhile

from .evidence import Evidence, Verdict, column, evidence_of, has_names, is_nearly_all, judge, kind_of
from .header import row_names_of_r
from .sample import Decision, Row, Sample, decide, filled, is_comment, longest_run, names_all, used_width

_MOST_ROWS_ABOVE = 60


class Rest:
    """The rows that are left, once those above `top` are left out. A rule says how many more to leave out."""

    def __init__(self, sample: Sample, top: int, has_header: bool | None, wanted: Sequence[str]) -> None:
        self.sample, self.top, self.has_header, self.wanted = sample, top, has_header, wanted
        self.rows = rows = sample.rows[top:]
        widths = sorted(map(used_width, sample.records))
        run = longest_run(sample.records)
        # Rows with empty ends are common, and so are many titles above few rows.
        self.width = max(widths[len(widths) * 3 // 4], used_width(run[0]) if len(run) > 2 else 1)
        places = range(1, min(len(rows), _MOST_ROWS_ABOVE))
        self.gaps = [at for at in places if top + at in sample.gaps and not is_comment(rows[at])]
        self.first_full = (
            0 if self._is_full(rows[0]) else next((at for at in places if self._is_full(rows[at])), 0)
        )

    def _is_full(self, row: Row) -> bool:
        return not is_comment(row) and (filled(row) == self.width or filled(row) > (self.width + 1) / 2)

    def is_narrower(self, count: int) -> bool:
        """Whether the first rows have fewer fields than the two that follow."""
        return max(map(len, self.rows[:count])) < min(map(len, self.rows[count : count + 2]))


def holds_records(rows: list[Row]) -> bool:
    """Whether these rows may be a table of their own: a column has one kind of data, or few values."""
    records = longest_run(rows)[1:]
    if len(records) < 3:
        return False
    kinds = (list(map(kind_of, column(records, at))) for at in range(len(records[0])))
    return not _are_labelled(records) or any(map(is_nearly_all, kinds))


def _are_labelled(rows: list[Row]) -> bool:
    """Whether most rows start with a text of their own, as facts do."""
    return len({row[0] for row in rows if not kind_of(row[0])}) > 0.75 * len(rows)


def _is_table(rows: list[Row]) -> bool:
    return holds_records(rows) and not _are_labelled(longest_run(rows))


def comments(rest: Rest) -> int | None:
    """Rows as wide as the table, such as `#tag,n` and `#fff,1`, are part of it unless a header follows."""
    rows, count = rest.rows, len(list(takewhile(is_comment, rest.rows)))
    if count in (0, len(rows)):
        return None
    last = rows[count - 1]
    if filled(last) < rest.width or last[0].startswith("`") or has_names(rows[count:]):
        return count
    if last[0].startswith("# ") and judge(rows[count:]) is not Verdict.DATA:
        return count
    while count > 1 and filled(rows[count - 2]) >= rest.width and " " not in rows[count - 2][0]:
        count -= 1
    return count - 1


def one_name_of_r(rest: Rest) -> int | None:
    """R's header of a single column looks like a title."""
    return 0 if row_names_of_r(rest.sample, rest.top) else None


def facts_above_header(rest: Rest) -> int | None:
    """Lines such as "Exported,2024-01-31", a gap, and a header."""
    for gap in rest.gaps:
        facts, table = rest.rows[:gap], rest.rows[gap:]
        if table[0] in facts or filled(table[0]) == 1 or _is_table(facts):
            continue
        if rest.is_narrower(gap):
            if has_names(table):
                return gap
        elif not any(map(kind_of, table[0])) and judge(table) is Verdict.NAMES:
            is_padded = max(map(used_width, facts)) < used_width(table[0])
            has_header = not any(map(kind_of, facts[0])) and (gap == 1 or has_names(facts))
            if is_padded or (_are_labelled(longest_run(facts)) and not (has_header or holds_records(facts))):
                return gap
    return None


def titles_above_header(rest: Rest) -> int | None:
    """Rows that fill few of the columns, above a full one that is no data."""
    count = rest.first_full
    titles, table = rest.rows[:count], rest.rows[count:]
    if not count or all(len(row) < len(table[0]) for row in table[1:]):  # one wide row is a fault
        return None
    if _is_table(titles):
        return None
    if count == 1 and filled(titles[0]) > 2 and not table[0][0]:  # the upper row of a header that has two
        return None
    verdict = judge(table)
    if verdict is not Verdict.UNKNOWN:
        return None if verdict is Verdict.DATA else count
    may_be_header = rest.has_header or max(map(used_width, titles)) > 1 or names_all(titles[0], rest.wanted)
    return count if count in rest.gaps or not may_be_header else None


def titles_of_one_field(rest: Rest) -> int | None:
    """Lines that have no delimiter, or only empty fields and a gap after them."""
    count = len(list(takewhile(lambda row: len(row) == 1, rest.rows)))
    if rest.gaps and rest.width > 1 and not (count or rest.has_header):
        count = rest.gaps[0] if max(map(used_width, rest.rows[: rest.gaps[0]])) == 1 else 0
    if count in (0, len(rest.rows)):
        return None
    evidence = evidence_of(rest.rows[0][0], column(rest.rows[count:], 0))
    return None if evidence in (Evidence.SAME_KIND, Evidence.SAME_SHAPE) else count


def facts_above_data(rest: Rest) -> int | None:
    """Labels and their values above a table that has no header."""
    count = rest.gaps[0] if rest.gaps else rest.first_full
    facts, table = rest.rows[:count], rest.rows[count:]
    if rest.has_header or len(table) < 2 or holds_records(facts) or not _are_labelled(facts):
        return None
    if count == 1 and not any(map(kind_of, facts[0])):  # a header that lacks names
        return None
    if rest.gaps and rest.is_narrower(count):
        return count
    is_narrow = max(map(used_width, facts)) < min(map(used_width, table))
    evidence = {evidence_of(row[0], column(table, 0)) for row in facts}
    return count if is_narrow and evidence <= {Evidence.NAME_OVER_DATA, Evidence.ODD_ONE_OUT} else None


def names_asked_for_below_titles(rest: Rest) -> int | None:
    """Only where the read would fail otherwise, and what stands above is no table."""
    if not rest.wanted or names_all(rest.rows[0], rest.wanted):
        return None
    for at, row in enumerate(rest.rows[1:_MOST_ROWS_ABOVE], 1):
        above = rest.rows[:at]
        if names_all(row, rest.wanted) and (at in rest.gaps or max(map(filled, above)) < filled(row)):
            return None if holds_records(above) else at
    return None


RULES = [
    comments,
    one_name_of_r,
    facts_above_header,
    titles_above_header,
    titles_of_one_field,
    facts_above_data,
    names_asked_for_below_titles,
]


def find_start(sample: Sample, has_header: bool | None, wanted: Sequence[str]) -> Decision[int]:
    """The index of the table's first row. Comments, titles and facts may come in any order."""
    start = Decision(0, "default")
    while (step := decide(RULES, 0, Rest(sample, start.value, has_header, wanted))).value:
        start = Decision(start.value + step.value, step.reason)
    return start
