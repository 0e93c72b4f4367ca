"""Reads exact counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import measures
from .._kernels.values.dictionary import Dictionary
from ..measures.units import NOISE
from .distribution import Distribution
from .reader import Reader, sketch_of
from .variables import Names


class ExactReader(Reader):
    """A tracked variable is read from the store's running sums, and a part of one from a snapshot."""

    _snapshot: Distribution | None = None

    def _all_rows(self) -> Distribution:
        if self._snapshot is None:
            parts = self._variables.find(self._names)[1]
            self._snapshot = Distribution.of(self._store, self._variable).marginal(parts)
        return self._snapshot

    def distribution(self, purpose: str = "") -> Distribution:
        rows = self._all_rows()
        return rows.rows(rows.is_complete()) if self._store.drop_missing else rows

    def _size(self) -> tuple[float, int]:
        if self._variables.variable_of(self._names) is not None:
            return self._store.size(self._variable)
        counts = self.distribution().counts
        return counts.sum().item(), len(counts)

    def total(self) -> float:
        return self._size()[0]

    def distinct(self) -> int:
        return self._size()[1]

    def missing(self) -> float:
        rows = self._all_rows()
        weight: float = rows.counts[~rows.is_complete()].sum().item()
        return weight

    def entropies(self, groups: Sequence[Names], method: str = "plugin") -> list[float]:
        if method == "plugin" and (variables := self._tracked_on_same_rows(groups)):
            return [self._store.entropy(variable) for variable in variables]
        measures.check_method(method)
        joint = self.distribution() if method == "plugin" else self.distribution().of_integers(repr(method))
        parts = [[self._names.index(name) for name in dict.fromkeys(group)] for group in groups]
        return [measures.corrected_entropy(joint.marginal(part).counts, method) for part in parts]

    def _tracked_on_same_rows(self, groups: Sequence[Names]) -> list[int] | None:
        variables = []
        for group in groups:
            variable = self._variables.variable_of(group)
            if variable is None or sketch_of(self._store, variable):
                return None
            if self._store.drop_missing and self._store.size(variable)[0] != self.total():
                return None
            variables.append(variable)
        return variables

    def _difference(
        self, added: Sequence[float], taken: Sequence[float], method: str, bounds: Sequence[Names]
    ) -> float:
        bits = sum(added) - sum(taken)
        # Only a bias correction can make it truly negative.
        return measures.snap(bits) if method == "plugin" or abs(bits) < NOISE else bits

    def normalized_entropy(self) -> float:
        return measures.normalized_entropy(self.entropy(), self.distinct())

    def estimate(self, method: str) -> measures.Estimate:
        return measures.estimate(self.distribution().of_integers("estimate()").counts, method)

    def most_common(self, n: int | None) -> list[tuple[Any, Any]]:
        return self.distribution().heaviest(n).items()

    def count_of(self, parts: tuple[object, ...], purpose: str) -> float:
        places = self._variables.find(self._names)[1]
        if sorted(places) == list(range(len(self._variables.members_of(self._variable)))):
            in_store_order = tuple(parts[places.index(place)] for place in range(len(parts)))
            return self._store.count_of(self._variable, in_store_order)
        rows = self.distribution()
        chosen = np.ones(len(rows.counts), bool)
        for ids, values, part in zip(rows.ids, rows.values, parts, strict=True):
            values.encode(dictionary := Dictionary())
            chosen &= ids.astype(np.int64) == dictionary.id_of(part)
        count: float = rows.counts[chosen].sum().item()
        return count
