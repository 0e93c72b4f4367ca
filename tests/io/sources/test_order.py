import random

import pytest

from streament.io.sources.files import Source
from streament.io.sources.order import oldest_first, rotation_age, rotations_in_order

ROTATIONS = [
    "app.log.1000 app.log.999 app.log.10.gz app.log.2.zst app.log.1 app.log.0 app.log",
    "app.10.log.gz app.2.log app.1.log app.log",
    "rows.2.csv rows.1.csv rows.csv",
    "app-2026-12-31.log app-2027-01-04.1.log app-2027-01-04.2.log app-2027-01-04.10.log app.log",
    "app-2027-01-04T09-00-00.000.log.gz app-2027-01-04T10-00-00.000.log app.log",
    "0.log.20270104-090000.gz 0.log.20270104-100000 0.log",
    "app.log-1799000000 app.log-1799000001 app.log",
    "app.log.2026 app.log.2027 app.log",
    "app.log.old app.log",
    "app.log-20270104 app.log-2027010409.backup app.log",
    "web-10.2 web-10.1 web-10",
]


def shuffled(names):
    return [Source(f"logs.1/{name}") for name in random.Random(1).sample(names, len(names))]


def names_of(sources):
    return [source.name.removeprefix("logs.1/") for source in sources]


@pytest.mark.parametrize("names", [names.split() for names in ROTATIONS])
def test_globs_lists_and_follow_agree_on_rotations(names):
    assert names_of(oldest_first(shuffled(names))) == names
    assert names_of(rotations_in_order(shuffled(names))) == names
    *rotations, log = names
    assert sorted(set(rotations), key=lambda name: rotation_age(name, log)) == rotations


@pytest.mark.parametrize("names", ["app.2.log app.1.log", "app.log.2 app.log.1", "y-20270101 y-20270102"])
def test_plain_stamps_need_no_log_beside_them(names):
    assert names_of(rotations_in_order([Source(name) for name in names.split()[::-1]])) == names.split()


@pytest.mark.parametrize(
    "names",
    [
        "part.1.csv part.2.csv part.10.csv",
        "part-001.csv part-002.csv",
        "dump.001 dump.002",
        "10.0.0.1.log 10.0.0.2.log",
        "app-1.log app-2.log app.log",
    ],
)
def test_parts_are_no_rotations(names):
    backwards = [Source(name) for name in names.split()[::-1]]
    assert names_of(oldest_first(backwards)) == names.split()
    assert rotations_in_order(backwards) == backwards


@pytest.mark.parametrize(
    "name", ["app.log", "app-1.log", "app-error.log", "app.log.1.tmp", "app.log1", "app"]
)
def test_other_names(name):
    assert rotation_age(name, "app.log") is None
