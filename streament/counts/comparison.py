"""Two distributions side by side, matched by value."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import measures
from .._kernels.columns.column import KeyColumn
from .._kernels.values.dictionary import Dictionary
from ..base.messages import Message, Option
from ..base.text import printable
from .distribution import Distribution, Ids, joint_codes


class Driver(NamedTuple):
    """A value whose share moved, with its share here and in the distribution compared against."""

    value: Any
    share: float
    baseline_share: float

    def __str__(self) -> str:
        return f"{printable(self.value, 40)} {self.baseline_share:.1%}→{self.share:.1%}"


def refuse_text_with_numbers(sides: Iterable[KeyColumn], name: object) -> None:
    if {side.kind() for side in sides} == {"text", "numbers"}:
        values = "the values" if name is None else f"the values of {name!r}"
        cause = f'{values} are all text on one side and all numbers on the other, and "1" is not 1'
        remedy = Option("convert", "int", "column" if name is None else name)
        raise TypeError(Message(f"{cause}; read the text side with ", remedy, " (or float)"))


class Comparison:
    """`p` and `q` are the two sides' counts over the union of their values."""

    def __init__(self, ours: Distribution, theirs: Distribution, name: object = None) -> None:
        if not len(ours.counts) or not len(theirs.counts):
            what = "" if name is None else f" for {name!r}"
            raise ValueError(f"cannot compare with an empty distribution: one side has no counts{what}")
        if len(ours.ids) != len(theirs.ids):
            ours, theirs = _as_one_column(ours), _as_one_column(theirs)
        values, ids = [], []
        for part, sides in enumerate(zip(ours.values, theirs.values, strict=True)):
            refuse_text_with_numbers(sides, name[part] if isinstance(name, tuple) else name)
            shared = Dictionary()
            ids.append(np.concatenate([s.values[part].encode(shared)[s.ids[part]] for s in (ours, theirs)]))
            values.append(KeyColumn.of_dictionary(shared))
        codes, bound = joint_codes(ids, len(values[0]))
        example = np.full(bound, -1)
        example[codes] = np.arange(len(codes))
        present = example >= 0
        self.p = _spread(ours.counts, codes[: len(ours.counts)], present)
        self.q = _spread(theirs.counts, codes[len(ours.counts) :], present)
        self._union = Distribution(tuple(values), tuple(run[example[present]] for run in ids), self.p)

    def values_at(self, rows: NDArray[Any]) -> list[Any]:
        return self._union.rows(rows).column().tolist()

    def drivers(self, n: int) -> list[Driver]:
        rows, shares, baseline_shares = measures.share_changes(self.p, self.q, n)
        movers = zip(self.values_at(rows), shares.tolist(), baseline_shares.tolist(), strict=True)
        return [Driver(*mover) for mover in movers]


def _spread(counts: NDArray[Any], codes: Ids, present: NDArray[np.bool_]) -> NDArray[Any]:
    spread = np.zeros(len(present), counts.dtype)
    spread[codes] = counts
    return spread[present]


def _as_one_column(distribution: Distribution) -> Distribution:
    dictionary = Dictionary()
    ids = distribution.column().encode(dictionary)
    return Distribution((KeyColumn.of_dictionary(dictionary),), (ids,), distribution.counts)
