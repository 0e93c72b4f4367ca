"""Tells a log of free text from a table."""

import re
from collections.abc import Sequence

from .dialect import NO_DELIMITER, is_punctuation
from .sample import Sample, names_all

_STAMP_THEN_WORDS = r".{0,24}?\d\d:\d\d:\d\d(?:[.,]\d{3,9})?(?:Z|[-+][\d:]{4,5})?\]?:? +[^\s|;,]+ +[^\s|;,]"
# More than the zone and year of a long date, so the delimiter stands somewhere in a message.
_CLOCK_THEN_WORDS = r"\d:\d\d:\d\d\S*(?: +(?:[A-Z]{2,5}|(?:GMT)?[-+]?\d{4}|\(.*?\))(?!\S))*+ +\S+ +\S"
_LONGEST_NAME = 4  # words


def undivided_log(name: str, sample: Sample) -> bool:
    top = sample.rows[0][0]
    is_message = len(top.split()) > _LONGEST_NAME or re.search(r"\d:\d\d.* |\d \S+ ", top)
    return sample.dialect.delimiter == NO_DELIMITER and bool(is_message or re.search(r"\.log\b", name))


def messages_in_first_field(name: str, sample: Sample) -> bool:
    if ":" not in sample.rows[0][0] or sample.text.startswith('"'):
        return False
    return sum(bool(re.search(_CLOCK_THEN_WORDS, row[0])) for row in sample.rows) > len(sample.rows) / 2


def stamped_messages(name: str, sample: Sample) -> bool:
    if ":" not in sample.lines[0] or not re.match(_STAMP_THEN_WORDS, sample.text):
        return False
    return sample.evenness < 0.9 or bool(re.match(r".{0,24}:\d\d,\d{3}\]? ", sample.text))


def sentences(name: str, sample: Sample) -> bool:
    return sample.evenness < 0.5 and len(sample.rows[0][0].split()) > _LONGEST_NAME and is_punctuation(sample)


def json_of_docker_compose(name: str, sample: Sample) -> bool:
    return '| {"' in sample.text and bool(re.match(r'[a-z][\w.-]* +\| \{"', sample.text))


RULES = [json_of_docker_compose, undivided_log, messages_in_first_field, stamped_messages, sentences]


def is_prose(name: str, sample: Sample, wanted: Sequence[str]) -> bool:
    if names_all(sample.rows[0], wanted) or re.search(r"(?i)\.[ctp]sv(\.\w+)?$", name):
        return False
    if list(wanted) == ["line"]:
        return not any("line" in row for row in sample.rows)
    # The tabs of a stack trace only indent.
    is_tabbed = sample.dialect.delimiter == "\t" and any("\t" in line.lstrip() for line in sample.lines)
    return not is_tabbed and any(rule(name, sample) for rule in RULES)
