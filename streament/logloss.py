"""The streaming cross-entropy of a classifier."""

import math
import os
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from ._kernels.base.lock import Lock
from .measures import in_base, predictions
from .state.snapshot import Snapshot, field, require

# Held only to add up two tallies, so all objects can share it, and none has a lock to pickle.
_LOCK = Lock()


class _Tally(NamedTuple):  # pickles name it
    bits: float = 0.0
    weight: float = 0
    class_count: int | None = None


class LogLoss:
    """The mean surprisal of the true class under a classifier's probabilities, batch by batch.

    `classes` names the columns of the probabilities, in order; without it, labels are column indices.
    Nothing is clipped: probability 0 on the true class gives inf.

    >>> loss = LogLoss(classes=["cat", "dog"])
    >>> loss.update(["dog", "cat"], [[0.5, 0.5], [0.25, 0.75]])
    >>> loss.value()
    1.5
    """

    def __init__(self, classes: Iterable[Hashable] | None = None) -> None:
        self._positions: dict[Hashable, int] | None = None
        if classes is not None:
            names = classes.tolist() if isinstance(classes, np.ndarray) else list(classes)
            self._positions = {name: position for position, name in enumerate(names)}
            if isinstance(classes, str) or not 2 <= len(names) == len(self._positions):
                raise ValueError(f"classes must list two or more different names, not {classes!r:.200}")
        self.clear()

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """The names of the classes, if they were given."""
        return None if self._positions is None else tuple(self._positions)

    @property
    def total(self) -> float:
        """The rows seen, or the sum of their weights."""
        return self._tally.weight

    def add(self, label: Any, probabilities: Any, weight: float = 1) -> None:
        """Score one row."""
        self.update([label], [probabilities], None if weight == 1 else [weight])

    def update(self, labels: Any, probabilities: Any, weights: Any = None) -> None:
        """Score a batch. If any of it is refused, none of it counts.

        A label is a class index, a name from `classes`, or a one-hot or soft row. Each has a row of
        probabilities that sums to 1 or, for two classes, just the probability of the second.
        """
        if np.isscalar(labels):
            return self.add(labels, probabilities, 1 if weights is None else weights)
        truth = predictions.read_labels(labels, self._positions)
        rows = predictions.read_probabilities(probabilities, self._positions)
        if truth.shape[:1] != rows.shape[:1]:
            raise ValueError(
                f"labels have shape {truth.shape} and probabilities {rows.shape}, but each label needs "
                "one row; add(label, probabilities) takes a single row"
            )
        if weights is not None:
            weights = _read_weights(weights, len(rows))
        if len(rows) == 0:
            return
        class_count = predictions.class_count(rows)
        self._check_class_count(class_count)
        losses = predictions.row_losses(truth, rows)
        if weights is None:
            self._include(_Tally(float(losses.sum()), len(rows), class_count))
        else:
            losses[weights == 0] = 0  # Even an infinite loss.
            self._include(_Tally(float((losses * weights).sum()), float(weights.sum()), class_count))

    def value(self, base: float = 2) -> float:
        """The mean loss, or 0.0 before any row. scikit-learn's `log_loss` is `value(base=math.e)`."""
        bits, weight, _ = self._tally
        return in_base(bits / weight if weight else 0.0, base)

    def merge(self, other: "LogLoss") -> Self:
        """Add the rows that another LogLoss has seen, in place, and return this one."""
        if not isinstance(other, LogLoss):
            raise TypeError(f"a LogLoss merges with another LogLoss, not with a {type(other).__name__}")
        if set(self.classes or ()) != set(other.classes or ()):
            raise ValueError(f"cannot merge the classes {self.classes!r:.200} and {other.classes!r:.200}")
        self._include(other._tally)
        return self

    def copy(self) -> Self:
        """An independent LogLoss in the same state."""
        twin = type(self)(self.classes)
        twin._tally = self._tally
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens. On an error an older file stays whole."""
        from .state.container import PortableSnapshot, write_state

        snapshot, (bits, weight, class_count) = PortableSnapshot(), self._tally
        snapshot.metadata |= {
            "kind": "logloss",
            "classes": snapshot.encode(list(self.classes or ())),
            "class_count": class_count,
            "sums": snapshot.encode([bits, weight]),
        }
        write_state(snapshot, path)

    def clear(self) -> None:
        """Forget every row."""
        with _LOCK:
            self._tally = _Tally(class_count=len(self._positions) if self._positions else None)

    def __add__(self, other: "LogLoss") -> Self:
        if not isinstance(other, LogLoss):
            return NotImplemented
        return self.copy().merge(other)

    def __iadd__(self, other: "LogLoss") -> Self:
        return self.merge(other)

    def __radd__(self, other: int) -> Self:
        return self.copy() if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<LogLoss: {self.value():.4f} bits, total {self.total:,}>"

    def _check_class_count(self, class_count: int | None) -> None:
        expected = self._tally.class_count
        if expected and class_count and expected != class_count:
            raise ValueError(f"this LogLoss is over {expected} classes, but was given {class_count}")

    def _include(self, new: _Tally) -> None:
        with _LOCK:
            self._check_class_count(new.class_count)
            old = self._tally
            self._tally = _Tally(
                old.bits + new.bits, old.weight + new.weight, old.class_count or new.class_count
            )


def unpack_loss(snapshot: Snapshot) -> LogLoss:
    classes, sums = (snapshot.decode(field(snapshot.metadata, name, list)) for name in ("classes", "sums"))
    count = snapshot.metadata.get("class_count")
    require(count is None or (type(count) is int and count > 0), "its class count is impossible")
    require(not classes or 2 <= len(set(classes)) == len(classes) == count, "its classes are impossible")
    require(len(sums) == 2 and type(sums[0]) is float and sums[0] >= 0, "its loss is impossible")
    require(type(sums[1]) in (int, float) and 0 <= sums[1] < 1e308, "its weight is impossible")
    restored = LogLoss(classes or None)
    restored._tally = _Tally(sums[0], sums[1], count)
    return restored


def _read_weights(weights: Any, rows: int) -> predictions.Array:
    array = predictions.as_numbers(weights, "weights").astype(float, copy=False)
    if array.shape != (rows,):
        raise ValueError(f"{rows} rows need as many weights, not an array of shape {array.shape}")
    predictions.require((array >= 0) & (array < math.inf), "weights must be finite and not negative", array)
    return array
