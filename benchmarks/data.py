"""The size of the inputs, seeded draws, and the cache of generated files."""

import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FEWEST_ROWS = 1000


@dataclass(frozen=True)
class Data:
    folder: Path
    scale: float = 1

    def rows(self, full_size: int) -> int:
        """A number of rows at this scale. Small inputs are not scaled."""
        return full_size if full_size <= FEWEST_ROWS else max(FEWEST_ROWS, round(full_size * self.scale))

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        """The cached file or folder of this name, which write() makes if it is not there yet."""
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f"unfinished-{os.getpid()}-{name}")
            write(unfinished)
            unfinished.replace(path)
        return path


def seeded(label: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(label.encode()))


def zipf(random: np.random.Generator, distinct: int, rows: int, exponent: float = 1.0) -> np.ndarray:
    """Ranks from 0 to distinct - 1 in random order, with a share that falls as rank ** -exponent."""
    shares = np.arange(1, distinct + 1) ** -float(exponent)
    ranks = np.repeat(np.arange(distinct), random.multinomial(rows, shares / shares.sum()))
    random.shuffle(ranks)
    return ranks
