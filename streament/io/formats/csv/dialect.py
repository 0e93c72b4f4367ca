"""The first step: a table's delimiter and quoting."""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import dropwhile
from typing import NamedTuple

from .evidence import Verdict, has_names, judge, kind_of
from .sample import Decision, Dialect, Sample, decide, longest_run, names_all

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "pipes"}  # the earlier wins a tie
RARE_DELIMITERS = {" ": "spaces", ":": "colons", "^": "carets", "~": "tildes"}  # too often part of a value
NO_DELIMITER = "\x1f"  # for a file of one column


class Head(NamedTuple):
    """The first lines of a file, and what is known about them. None leaves a thing to be told."""

    lines: list[str]
    is_whole: bool
    delimiter: str | None
    quote: str | None
    escape: str | None
    names: list[str] | None
    wanted: Sequence[str]

    def read(self, delimiter: str) -> Sample:
        quote = '"' if self.quote is None and delimiter != '"' else self.quote
        usual = Dialect(delimiter, quote or "", self.escape or "")
        return Sample(self.lines, decide(QUOTING_RULES, usual, self, usual, "".join(self.lines)).value)

    def is_well_quoted(self, dialect: Dialect) -> bool:
        # Padding after a closing quote would fail the strict reading.
        lines = [re.sub(r'" +(?=[\t|\r\n])', '"', line) for line in self.lines]
        try:
            list(dialect.reader(lines, strict=True))
        except csv.Error as error:
            return not self.is_whole and "expected after" not in str(error)
        return True


def _fields_in(quote: str, delimiter: str, text: str) -> int:
    if quote not in text:
        return 0
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    return len(re.findall(rf"(?<!{edge}) ?{quote}(?:[^{quote}\r\n]|{quote}{quote})*+{quote}(?!{edge})", text))


def may_be_unquoted(delimiter: str, lines: list[str]) -> bool:
    """Whoever writes tabs or pipes may never have heard of quoting, unless these lines show otherwise."""
    text = "".join(lines)
    if delimiter not in "\t|" or ('"' in text and re.search(r'(?<![^\t|\r\n])"[^"]++""', text)):
        return False
    return _fields_in('"', delimiter, text) < len(lines) / 2


def single_quotes(head: Head, usual: Dialect, text: str) -> Dialect | None:
    wrapped = _fields_in("'", usual.delimiter, text) if head.quote is None else 0
    if wrapped < len(head.lines) / 2 or wrapped <= 2 * _fields_in('"', usual.delimiter, text):
        return None
    single = usual._replace(quote="'")
    return backslash_escapes(head, single, text) or single


def backslash_escapes(head: Head, usual: Dialect, text: str) -> Dialect | None:
    if head.escape is not None or f"\\{usual.quote}" not in text or head.is_well_quoted(usual):
        return None
    escaped = usual._replace(escape="\\")
    return escaped if head.is_well_quoted(escaped) else None


def unpaired_quotes(head: Head, usual: Dialect, text: str) -> Dialect | None:
    if head.quote is not None or '"' not in text or not may_be_unquoted(usual.delimiter, head.lines):
        return None
    return None if head.is_well_quoted(usual) else usual._replace(quote="")


def is_punctuation(sample: Sample) -> bool:
    """Whether the delimiter only stands where prose or a decimal number would have it."""
    if sample.dialect.delimiter == ",":
        return not re.search(r",(?! )(?:(?<!\d,)|(?!\d))|,\d++,(?!\d{3}\b)", sample.text)
    return sample.dialect.delimiter == ";" and not re.search(r";(?! )", sample.text)


def _splits_header_like_most_rows(sample: Sample) -> bool:
    splits_most = sum(len(row) > 1 for row in sample.records) > len(sample.records) / 2
    is_convincing = sample.evenness == 1 or (splits_most and not is_punctuation(sample))
    return is_convincing and len(sample.records[0]) >= sample.width


def _tears_quotes(sample: Sample) -> bool:
    return sum(any(cell.count('"') % 2 for cell in row) for row in sample.rows) > len(sample.rows) / 2


# Which of several delimiters is best. A later preference only breaks a tie of those before it.
PREFERENCES: dict[str, Callable[[Sample], float]] = {
    "splits_header_like_most_rows": _splits_header_like_most_rows,
    "splits_evenly": lambda sample: round(sample.evenness, 1),
    "keeps_quotes_whole": lambda sample: not _tears_quotes(sample),
    "is_no_punctuation": lambda sample: not is_punctuation(sample),
    "is_tab": lambda sample: sample.dialect.delimiter == "\t",
    "gives_more_fields": lambda sample: sample.width,
}


def names_given(head: Head, best: Sample) -> Sample | None:
    if not head.names:
        return None
    return head.read(NO_DELIMITER) if len(head.names) == 1 and is_punctuation(best) else best


def first_row_splits(head: Head, best: Sample) -> Sample | None:
    return best if len(best.records[0]) > 1 else None


def header_below_titles(head: Head, best: Sample) -> Sample | None:
    run = longest_run(best.records)
    return best if len(run) > 2 and judge(run) is Verdict.NAMES else None


def rows_below_title_split(head: Head, best: Sample) -> Sample | None:
    table = list(dropwhile(lambda row: len(row) == 1, best.records))
    if not table or sum(len(row) > 1 for row in table) < 0.8 * len(table):
        return None
    if has_names(table):
        return best
    if len(table) == 1 and len(best.records) > 2:
        return None
    is_remark = best.records[0][0].startswith(("|", "%"))  # the comments of C4.5 and MATLAB
    has_title = is_remark or best.rows.index(table[0]) in best.gaps or not is_punctuation(best)
    return best if has_title and not names_all(best.records[0], head.wanted) else None


def spaced_table(head: Head, best: Sample) -> Sample | None:
    """Quoted names as R writes them, a grid of numbers, or names over several columns of numbers."""
    if re.match(r'"[^"]*"(?:(?: "[^"]*")+ *[\r\n]|\s+"1" )', best.text):
        return head.read(" ")
    if " " not in head.lines[0] or (spaced := head.read(" ")).evenness < 1 or spaced.width < 3:
        return None
    kinds = [kind for kind in map(kind_of, spaced.records[-1]) if kind]
    is_headed = len(kinds) > 2 and not any(map(kind_of, spaced.records[0]))
    return spaced if is_headed or kinds.count("number") == spaced.width else None


def splits_into_names_asked_for(head: Head, best: Sample) -> Sample | None:
    for mark in RARE_DELIMITERS:
        if mark in head.lines[0] and names_all(head.lines[0].replace('"', "").split(mark), head.wanted):
            sample = head.read(mark)
            if sample.evenness > 0.9:
                return sample
    return None


QUOTING_RULES = [single_quotes, backslash_escapes, unpaired_quotes]
RULES = [
    names_given,
    first_row_splits,
    header_below_titles,
    rows_below_title_split,
    spaced_table,
    splits_into_names_asked_for,
]


def find_dialect(head: Head) -> Decision[Sample]:
    """The head, read in its dialect."""
    if head.delimiter:
        return Decision(head.read(head.delimiter), "given")
    text = "".join(head.lines)
    marks = [mark for mark in DELIMITERS if mark in text and mark not in (head.quote, head.escape)]
    samples = [head.read(mark) for mark in marks or [NO_DELIMITER]]
    if blank := next((sample for sample in samples if not sample.rows), None):
        return Decision(blank, "blank")
    for preference in PREFERENCES.values():
        if len(samples) > 1:
            merits = list(map(preference, samples))
            samples = [sample for sample, merit in zip(samples, merits, strict=True) if merit == max(merits)]
    sample, reason = decide(RULES, None, head, samples[0])
    return Decision(sample or (head.read(NO_DELIMITER) if marks else samples[0]), reason)
