"""The result of `+`, made so that `sum(parts)` takes linear time."""

from .._kernels.base.lock import Lock
from .counts import Counts


class RunningSum:
    """Counts that nobody has looked at yet, which the next `+` takes over in place of copying them.

    Python cannot say whether its left side will be used again. So a sum that gave its counts away keeps
    terms to rebuild them from: the counts at some earlier step, and a copy of each part since.
    """

    def __init__(self, counts: Counts, terms: list[Counts] | None = None, room: int = 0) -> None:
        self._counts: Counts | None = counts
        self._terms = terms or []  # which never change; later sums append theirs
        self._term_count, self._room = len(self._terms), room  # bytes that more terms may take
        self._is_seen, self._lock = False, Lock()

    def result(self) -> Counts:
        with self._lock:
            if self._counts is None:
                counts = self._terms[0].copy()
                for term in self._terms[1 : self._term_count]:
                    counts.add(term)
                self._counts = counts
            self._is_seen = True
            return self._counts

    def plus(self, part: Counts) -> "RunningSum":
        with self._lock:
            if self._is_seen or self._counts is None:
                return sum_of(self.result(), part)
            counts, size = self._counts, part.nbytes
            if size > self._room:  # a copy now costs no more than the terms since the last one did
                self._terms, self._term_count, self._room = [counts], 1, counts.nbytes
                counts = counts.copy()
            self._counts = None
        if 2 * size > self._room:
            counts.merge(part)
            return RunningSum(counts)
        counts.merge(term := part.copy())
        self._terms.append(term)
        return RunningSum(counts, self._terms, self._room - size)


def sum_of(first: Counts, second: Counts) -> RunningSum:
    counts = first.copy()
    counts.merge(second)
    return RunningSum(counts)
