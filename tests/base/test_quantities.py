import pytest

from streament.base.quantities import parse_size, parse_span


@pytest.mark.parametrize(
    ("text", "size"), [("1000000", 10**6), ("1 MB", 10**6), (" 1.5MiB ", 3 << 19), ("2g", 2 << 30)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["1 000 000", "1,000,000", "1.000.000", "1 500 MB", "64MiB 64MiB", "MiB"])
def test_digits_in_groups_are_not_added_up(text):
    with pytest.raises(ValueError, match="no amount of memory"):
        parse_size(text)


@pytest.mark.parametrize(("text", "seconds"), [("1 m", 60), ("1 Min", 60), ("1h 30m", 5400), ("1.5 H", 5400)])
def test_spans(text, seconds):
    assert parse_span(text) == seconds * 10**9


@pytest.mark.parametrize("text", ["1M", "1 M", "1. M", "1h 30 M", "1 000 s", "1.000.000ms"])
def test_a_span_that_could_mean_two_things_is_refused(text):
    with pytest.raises(ValueError, match="no span of time"):
        parse_span(text)
