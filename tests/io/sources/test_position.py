import gzip
import io
import json
import random

import pytest

from streament.io.sources.files import LocalFile
from streament.io.sources.position import SAMPLE_BYTES, Position, Tracker, position_in

LOG = b"n,kind\n" + b"".join(b"%d,a\n" % number for number in range(80_000))
OFFSETS = [0, 9, SAMPLE_BYTES, SAMPLE_BYTES + 1, 500_000, len(LOG)]


@pytest.fixture(params=[bytes, gzip.compress])
def saved(request, tmp_path):
    def save(data):
        path = tmp_path / "log"
        path.write_bytes(request.param(data))
        return LocalFile(str(path), path.stat())

    return save


def pieces(data):
    rng, start = random.Random(1), 0
    while start < len(data):
        size = rng.choice([0, 1, 100, 20_000])
        yield data[start : start + size]
        start += size


@pytest.mark.parametrize("offset", OFFSETS)
def test_files_and_blocks_give_the_same_position(saved, offset):
    tracker = Tracker()
    for piece in pieces(LOG[:offset]):
        tracker.add(piece)
    position = tracker.position()
    assert position == position_in(saved(LOG), offset) == Tracker.at(io.BytesIO(LOG), offset).position()
    assert position == position_in(saved(LOG[:offset])) == position_in(saved(LOG[:offset]), offset + 5)
    assert Position(*json.loads(json.dumps(position))) == position


@pytest.mark.parametrize("offset", OFFSETS)
def test_a_log_that_has_grown_holds_it(saved, offset):
    position = Tracker.at(io.BytesIO(LOG), offset).position()
    assert position.is_in(saved(LOG + b"more\n"))
    assert b"".join(position.blocks_after(pieces(LOG))) == LOG[offset:]


@pytest.mark.parametrize("offset", OFFSETS[1:])
def test_a_log_that_is_shorter_or_starts_or_ends_otherwise_does_not(saved, offset):
    position = Tracker.at(io.BytesIO(LOG), offset).position()
    for other in b"", LOG[: offset - 1], b"m" + LOG[1:], LOG[: offset - 1] + b"?" + LOG[offset:]:
        assert not position.is_in(saved(other))
        assert position.blocks_after(pieces(other)) is None
