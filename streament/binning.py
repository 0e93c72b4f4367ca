"""Turns numbers into a few categories."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

from .base.messages import Message, Option


def _to_number(value: Any) -> float:
    """Integers numbers stay exact: a float cannot tell neighbouring nanosecond stamps apart."""
    if isinstance(value, Integral):
        return int(value)
    number = float(value)
    if abs(number) >= 2**53 and isinstance(value, str) and value.strip().lstrip("+-").isdecimal():
        return int(value)
    return number


def _show(edge: float) -> str:
    return repr(edge).removesuffix(".0")


class Bins:
    """The function that `bins` makes. `labels` lists its results, lowest first."""

    operation = "bins"

    def __init__(self, edges: tuple[float, ...]) -> None:
        self.edges = edges
        shown = list(map(_show, edges))
        inner = (f"[{low}, {high})" for low, high in pairwise(shown))
        self.labels = (f"<{shown[0]}", *inner, f">={shown[-1]}")

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(map(_show, self.edges))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bins) and self.labels == other.labels

    def __hash__(self) -> int:
        return hash(self.labels)

    def __call__(self, value: object) -> str | None:
        if value is None:
            return None
        try:
            number = _to_number(value)
        except ValueError:
            cause = f"bins needs numbers, not {value!r:.80}; if that marks a gap in a file, list it in "
            raise ValueError(Message(cause, Option("missing_values"))) from None
        except TypeError:
            raise TypeError(f"bins needs numbers or numeric text, not {value!r:.80}") from None
        return None if number != number else self.labels[bisect_right(self.edges, number)]

    def __repr__(self) -> str:
        return f"bins([{', '.join(self.arguments)}])"


def bins(edges: Iterable[float]) -> Bins:
    """A function for `convert=` that names the interval in which a number, or numeric text, lies.

    An edge belongs to the interval above it. Both ends are open, and a missing value stays missing.

    >>> age = bins([18, 40, 65])
    >>> age(17), age("18"), age(64.5), age(65)
    ('<18', '[18, 40)', '[40, 65)', '>=65')
    """
    wrong = f"bins needs a list of edges that are numbers, such as [18, 40, 65], not {edges!r:.80}"
    if isinstance(edges, str | bytes):
        raise TypeError(wrong)
    try:
        numbers = [_to_number(edge) for edge in edges]
    except (TypeError, ValueError):
        raise TypeError(wrong) from None
    for low, high in pairwise(numbers):
        if not low < high:
            raise ValueError(f"the edges of bins must increase, but {_show(high)} follows {_show(low)}")
    # Users of pandas.cut write the open ends out.
    finite = tuple(edge for edge in numbers if -math.inf < edge < math.inf)
    if not finite:
        raise ValueError("bins needs at least one finite edge")
    return Bins(finite)
