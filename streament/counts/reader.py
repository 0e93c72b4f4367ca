"""How the counts of some columns are read, whether they are exact or a sketch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._kernels.sketch.budget import Budget
from .._kernels.sketch.sketch import Sketch
from .._kernels.stores.exact import ExactStore
from ..base.messages import Message, Option
from ..measures import Estimate
from .distribution import Distribution
from .variables import Names, Variables


def sketch_of(store: ExactStore, variable: int) -> Sketch | None:
    """The one test of whether a variable has outgrown memory=."""
    return store.sketches[variable] if isinstance(store, Budget) and store.sketch_count else None


def left_out_note(variables: Sequence[object], action: str) -> Message:
    """For a report that needs exact counts."""
    advice = f", so not {action}: {variables}; count with more memory"
    return Message("estimates, since they outgrew ", Option("memory"), advice)


class Information(NamedTuple):
    """I(x; y | given), and the entropy of each side together with what is given."""

    shared: float
    x_bits: float
    y_bits: float


class Reader(ABC):
    """Reads `names` from the smallest variable that holds them, while the caller holds the lock.

    Entropies are in bits. Under missing="drop", all but `missing` is of complete rows only. A sketch gives
    `Estimated` numbers, and refuses what needs every value.
    """

    def __init__(self, store: ExactStore, variables: Variables, names: Names, variable: int) -> None:
        self._store, self._variables, self._names, self._variable = store, variables, names, variable

    @abstractmethod
    def total(self) -> float: ...

    @abstractmethod
    def missing(self) -> float:
        """The weight of the rows that lack a value."""

    @abstractmethod
    def distinct(self) -> Any: ...

    def entropy(self, method: str = "plugin") -> float:
        return self.entropies([self._names], method)[0]

    @abstractmethod
    def entropies(self, groups: Sequence[Names], method: str = "plugin") -> list[float]:
        """Of some groups of its columns, all over the same rows."""

    def conditional_entropy(self, y: Names, given: Names, method: str = "plugin") -> float:
        if not given:
            return self.entropy(method)
        joint, known = self.entropies([self._names, given], method)
        return self._difference([joint], [known], method, [y])

    def information(self, x: Names, y: Names, given: Names, method: str) -> Information:
        groups = [self._names, x + given, y + given]
        if given:
            groups.append(given)
        joint, x_bits, y_bits, *known = self.entropies(groups, method)
        return Information(
            self._difference([x_bits, y_bits], [joint, *known], method, [x, y]), x_bits, y_bits
        )

    @abstractmethod
    def _difference(
        self, added: Sequence[float], taken: Sequence[float], method: str, bounds: Sequence[Names]
    ) -> float:
        """One sum of its `entropies` less another, which is at most the entropy of any of `bounds`."""

    @abstractmethod
    def normalized_entropy(self) -> float: ...

    @abstractmethod
    def estimate(self, method: str) -> Estimate: ...

    @abstractmethod
    def most_common(self, n: int | None) -> list[tuple[Any, Any]]: ...

    @abstractmethod
    def count_of(self, parts: tuple[object, ...], purpose: str) -> float:
        """The count of one value for each of its columns."""

    @abstractmethod
    def distribution(self, purpose: str) -> Distribution:
        """`purpose` is for the error, if there is none."""
