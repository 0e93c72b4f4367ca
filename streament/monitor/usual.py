"""The usual level and spread of an entropy, at any volume.

The entropy of a window rises with the number of events in it, by up to a bit for each doubling. How much
is read from the pooled counts of earlier windows: a window of n events is expected to look like n events
drawn from that pool, but for a constant that is learned.
"""

import math
from collections import deque

import numpy as np

from .._kernels.columns.column import CodedColumn
from .._kernels.formulas import hypergeometric
from .._kernels.stores.exact import ExactStore
from ..counts.distribution import Distribution
from ..measures.groups import CountArray, Floats, group
from ..measures.units import LN2
from .gauge import Gauge, Volume

WINDOWS_TO_LEARN = 20

_WINDOWS_REMEMBERED = 100
_MOST_POOLED_BYTES = 16 << 20
_POINTS_PER_OCTAVE = 2
_CURVE_ERROR = 0.1
_STRAY_EVENTS = 3


class VolumeCurve:
    """How the entropy to expect changes with a window's size. The pool's windows had `bits` at `size`."""

    def __init__(self, pool: Distribution, given_parts: list[int], bits: float, size: float) -> None:
        total = float(pool.counts.sum())
        octaves = math.log2(max(total, 2))
        sizes = np.unique(np.rint(2 ** np.linspace(0, octaves, math.ceil(octaves * _POINTS_PER_OCTAVE) + 1)))
        self._octaves = np.log2(sizes)
        self._shortfalls = _shortfalls(pool.counts, sizes)
        conditions: Floats | float = total
        if given_parts:
            self._shortfalls -= _shortfalls(pool.marginal(given_parts).counts, sizes)
            codes, _ = pool.groups(given_parts)
            conditions = np.bincount(codes, pool.counts).astype(float)[codes]
        surprisals = np.log2(conditions / pool.counts)
        pool_bits = np.average(surprisals, weights=pool.counts)
        self._variance = float(np.average((surprisals - pool_bits) ** 2, weights=pool.counts))
        self._last_slope = self._shortfall(octaves - 1)
        # Events that come in clumps, as a visitor's requests do, look like a smaller sample than they are.
        self._typical = math.log2(max(size, 1))
        apparent = float(np.interp(pool_bits - bits, self._shortfalls[::-1], self._octaves[::-1]))
        self._clumping = max(0.0, self._typical - apparent)

    def _shortfall(self, octave: float) -> float:
        return float(np.interp(octave, self._octaves, self._shortfalls))

    def at(self, size: float) -> tuple[float, float]:
        """The change from the typical size, and how far off that may be."""
        octave = math.log2(max(size, 1))
        alone, clumped = (
            self._shortfall(self._typical - shift) - self._shortfall(octave - shift)
            for shift in (0, self._clumping)
        )
        # Past the pool the curve may level off, or go on as it did.
        beyond = max(0.0, octave - float(self._octaves[-1])) * abs(self._last_slope)
        change = (alone + clumped + beyond) / 2
        return change, abs(alone - clumped) + beyond / 2 + _CURVE_ERROR * abs(change)

    def variance(self, samples: float) -> float:
        """Of the entropy of independent draws. The second term is what is left for a flat distribution."""
        return (self._variance + min(abs(self._shortfall(math.log2(samples))), 0.5) / LN2) / samples


def _shortfalls(counts: CountArray, sizes: Floats) -> Floats:
    """By how much the entropy of a sample of each size is expected to fall short of the pool's.

    That is the information that a value carries, by chance, about which part it lands in when the pool
    is dealt into parts of that size.
    """
    pool = group(counts)
    shortfalls = np.zeros(len(sizes))
    for index, size in enumerate(sizes[sizes < pool.total] if pool.distinct > 1 else ()):
        parts = np.array([size]), np.array([pool.total / size])
        shortfalls[index] = hypergeometric.mutual_information(pool.counts, pool.repeats, *parts, pool.total)
    return shortfalls / LN2


class Usual:
    """Learns from windows that do not overlap. `is_ready` once it has seen enough of them."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._windows: deque[tuple[float, Volume]] = deque(maxlen=_WINDOWS_REMEMBERED)
        self._residuals: deque[tuple[float, float]] = deque(maxlen=_WINDOWS_REMEMBERED)
        self._curve: VolumeCurve | None = None
        self._pool: ExactStore | None = None
        self._learned = 0
        self._level = self._variance = self._samples = 0.0

    @property
    def is_ready(self) -> bool:
        return self._learned >= WINDOWS_TO_LEARN

    def learn(self, bits: float, volume: Volume, window: Distribution) -> None:
        self._learned += 1
        self._windows.append((bits, volume))
        self._residuals.append(self._residual(bits, volume))
        if self._gauge.volume_varies:
            self._add_to_pool(window, volume)
        if self.is_ready:
            residuals, weights = np.array(self._residuals).T
            total, count = weights.sum(), len(weights)
            self._level = float(residuals @ weights / total)
            # The last factor allows for the error in the level itself.
            self._variance = (
                float((residuals - self._level) ** 2 @ weights / total) * (count + 1) / (count - 1)
            )
            self._samples = float(total / count)

    def _residual(self, bits: float, volume: Volume) -> tuple[float, float]:
        return bits - (self._curve.at(volume.breadth)[0] if self._curve else 0), volume.samples

    def _add_to_pool(self, window: Distribution, volume: Volume) -> None:
        width = len(window.ids)
        joints = (tuple(range(width)),) if width > 1 else ()
        pool = self._pool = self._pool or ExactStore(width, joints, False)
        if pool.nbytes < _MOST_POOLED_BYTES and pool.total() < 2**52:
            if window.counts.dtype.kind == "f":  # as whole events, by systematic sampling
                edges = np.ceil(np.cumsum(window.counts / window.counts.sum()) * volume.samples)
                window = window._replace(counts=np.diff(edges, prepend=0).astype(np.int64))
                window = window.rows(window.counts > 0)
            pool.update(map(CodedColumn, window.ids, window.values), window.counts)
        if self._learned % WINDOWS_TO_LEARN == 0:
            pooled = [(bits, math.log2(max(seen.samples, 1))) for bits, seen in self._windows]
            bits, octave = np.mean(pooled[-WINDOWS_TO_LEARN:], axis=0)
            counts = Distribution.of(pool, pool.variable_count - 1)
            self._curve = VolumeCurve(counts, self._gauge.given_parts, bits, 2**octave)
            self._pool = None
            self._residuals.clear()
            self._residuals.extend(self._residual(*earlier) for earlier in self._windows)

    def expect(self, volume: Volume, sigmas: float) -> tuple[float, float]:
        """The entropy to expect at this volume, and how far from it is still ordinary."""
        level, doubt, samples = self._level, 0.0, max(volume.samples, 1)
        variance = self._variance * max(1, self._samples / samples)
        if self._curve:
            offset, doubt = self._curve.at(volume.breadth)
            level, variance = level + offset, max(variance, self._curve.variance(samples))
        # In a small window, a few rare values move the entropy further than a bell curve allows for.
        strays = _STRAY_EVENTS * math.log2(math.e * samples) / samples
        return max(0.0, level), sigmas * math.sqrt(variance) + doubt + strays
