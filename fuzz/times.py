"""The target for time stamps: a column must read as its values do alone, and as `datetime` reads them."""

import random
import re
from datetime import UTC, datetime, timedelta

from streament._kernels.columns.objects import ObjectColumn
from streament._kernels.times.instants import NO_TIME, BadTime, instant, instants

from .engine import Target

ISO = re.compile(
    r"\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:[0-5]\d(\.\d{1,6})?)?(Z|[-+]\d\d:[0-5]\d)?)?", re.A
)


def by_datetime(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return NO_TIME
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    time = since // timedelta(microseconds=1) * 1000
    return time if abs(time) < 2**63 else NO_TIME


def alone(text: str) -> int:
    try:
        return instant(text)
    except BadTime:
        return NO_TIME


def check(data: bytes, rng: random.Random) -> None:
    texts = []
    for line in data.decode("utf-8", "surrogateescape").split("\n"):
        # Each is followed by a near copy, which is what a shortcut from the row before might misread.
        at = rng.randint(0, len(line))
        texts += [line, line[:at] + rng.choice("0123456789:.,+- Z") + line[at + 1 :]]
    for text, time in zip(texts, instants(ObjectColumn(texts), lenient=True).tolist(), strict=True):
        assert time == alone(text), text
        assert not ISO.fullmatch(text) or time == by_datetime(text), text


TIMES = Target(
    check,
    [
        b"2024-02-29T10:00:00\n",
        b"2024-01-31 23:59:59.123456+01:30\n",
        b"2024-01-31T10:00:00.123456789Z\n",
        b"2262-04-11T23:47:16.8Z\n",
        b"2024/1/31 9:00:00,5 UTC\n",
        b"31/Jan/2024:10:00:00 -0700\n",
        b"[31/Jan/2024:10:00:00 +0000]\n",
        b"20240131T100000Z\n",
        b"1706695200.123456\n",
    ],
    [b"0", b"1", b"2", b"6", b"9", b":", b"-", b"+", b".", b"T", b"Z"],
)
