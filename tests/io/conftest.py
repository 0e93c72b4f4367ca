import pytest

from streament.io.formats import detection
from streament.io.parallel import ranges, workers
from streament.io.rows import table_parser
from streament.io.sources import streams


@pytest.fixture
def cut(monkeypatch):
    """Makes blocks and ranges so small that a short file has many seams."""

    def choose(block=64, guess=48):
        monkeypatch.setattr(streams, "BLOCK_BYTES", block)
        monkeypatch.setattr(detection, "HEAD_BYTES", 64)
        monkeypatch.setattr(table_parser, "FOOTER_BYTES", 128)
        monkeypatch.setattr(ranges, "SMALLEST_RANGE", 16)
        monkeypatch.setattr(ranges, "GUESS_BYTES", guess)
        monkeypatch.setattr(workers, "SMALLEST_THREADED_FILE", 0)

    return choose
