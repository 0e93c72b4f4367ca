"""Entropy the slow, obvious way."""

from collections import Counter

import mpmath


def entropy_of_counts(counts):
    with mpmath.workdps(40):
        counts = [mpmath.mpf(count) for count in counts if count]
        total = mpmath.fsum(counts)
        repeated = Counter(counts).items()
        return float(mpmath.fsum(times * c / total * mpmath.log(total / c, 2) for c, times in repeated))


def entropy(*columns):
    return entropy_of_counts(Counter(zip(*columns, strict=True)).values())
