"""A snapshot of one variable's values and counts, which is read without a lock."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .._kernels.columns.number import NumberColumn
from .._kernels.columns.objects import ObjectColumn
from .._kernels.stores.exact import ExactStore
from .._kernels.values.dictionary import Dictionary
from ..base.messages import Message, Option

Ids = NDArray[np.uint32]


class Distribution(NamedTuple):
    """Row i is the value whose part in column c is `values[c]` at `ids[c][i]`. Id 0 is missing.

    The rows are distinct, and their counts are above 0.
    """

    values: tuple[KeyColumn, ...]
    ids: tuple[Ids, ...]
    counts: NDArray[Any]

    @classmethod
    def of(cls, store: ExactStore, variable: int) -> "Distribution":
        members = (variable,) if variable < store.width else store.joints[variable - store.width]
        ids, counts = store.table(variable)  # first, since it may add values to the dictionaries
        return cls(
            tuple(KeyColumn.of_dictionary(store.dictionaries[member]) for member in members), ids, counts
        )

    def rows(self, chosen: NDArray[Any]) -> "Distribution":
        return Distribution(self.values, tuple(ids[chosen] for ids in self.ids), self.counts[chosen])

    def of_integers(self, purpose: str) -> "Distribution":
        """Itself, if its counts are numbers of observations."""
        if self.counts.dtype.kind == "f":
            cause = f"{purpose} needs whole counts, which "
            raise ValueError(Message(cause, Option("half_life"), " and fractional weights do not give"))
        return self

    def is_complete(self) -> NDArray[np.bool_]:
        complete: NDArray[np.bool_] = np.logical_and.reduce(self.ids)
        return complete

    def groups(self, parts: Sequence[int]) -> tuple[Ids, int]:
        """For each row a code for its value in these columns, and a bound on the codes."""
        return joint_codes([self.ids[part] for part in parts], len(self.values[parts[0]]))

    def marginal(self, parts: Sequence[int]) -> "Distribution":
        """The distribution of some of the columns, in the order given."""
        chosen = Distribution(
            tuple(self.values[part] for part in parts), tuple(self.ids[part] for part in parts), self.counts
        )
        if len(set(parts)) == len(self.ids):
            return chosen
        codes, bound = self.groups(parts)
        sums, example = np.zeros(bound, self.counts.dtype), np.zeros(bound, np.intp)
        np.add.at(sums, codes, self.counts)
        example[codes] = np.arange(len(codes))
        present = np.flatnonzero(sums)
        return chosen.rows(example[present])._replace(counts=sums[present])

    def column(self) -> Column:
        """The rows' values, which are tuples for a joint."""
        columns = [CodedColumn(ids, values) for ids, values in zip(self.ids, self.values, strict=True)]
        return columns[0] if len(columns) == 1 else ObjectColumn(zip(*columns, strict=True))

    def heaviest(self, n: int | None) -> "Distribution":
        """The n most common rows. Of equally common ones, those seen first come first."""
        check_n(n)
        candidates = self
        if n is not None and 0 < n < len(self.counts):
            cutoff = self.counts.max() if n == 1 else np.partition(self.counts, -n)[-n]
            chosen = self.counts > cutoff
            ties = np.flatnonzero(self.counts == cutoff)
            first_ids = self.ids[0][ties]
            last = min(n, len(ties)) - 1
            chosen[ties[first_ids <= np.partition(first_ids, last)[last]]] = True
            candidates = self.rows(chosen)
        return candidates.rows(np.lexsort((*candidates.ids[::-1], -candidates.counts))[:n])

    def items(self) -> list[tuple[Any, Any]]:
        return list(zip(self.column().tolist(), self.counts.tolist(), strict=True))


def check_n(n: int | None) -> None:
    if n is not None and n < 0:
        raise ValueError(f"n must not be negative, not {n}")


def joint_codes(columns: Sequence[Ids], first_bound: int) -> tuple[Ids, int]:
    """One code for each distinct row of these columns of ids, and a bound on the codes."""
    codes, bound = columns[0], first_bound
    for ids in columns[1:]:
        dictionary = Dictionary()
        codes = NumberColumn(ids.astype(np.int64) * bound + codes).encode(dictionary)
        bound = dictionary.size
    return codes, bound
