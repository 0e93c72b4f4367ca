"""Feeds bytes to a scanner as a reader of files would, but in buffers with nothing to spare."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streament._kernels.scanner import PADDING, Scanner


def feed(scanner: Scanner, data: bytes, block: int, filler: bytes = b'"') -> Iterator[list[tuple[Any, ...]]]:
    """The rows of each scan. The padding holds filler, which must make no difference."""
    padding, rest = (filler * PADDING)[:PADDING], b""
    for start in range(0, len(data) + 1, block):
        rest += data[start : start + block]
        # NumPy allocates the exact size with malloc, so AddressSanitizer sees a read on either side.
        buffer = np.frombuffer(rest + padding, np.uint8).copy()
        rest = rest[scanner.scan(buffer, 0, len(rest), start + block > len(data)) :]
        columns = [column.tolist() for column in scanner.columns]
        yield list(zip(*columns, strict=True)) if columns else [()] * scanner.rows
    assert not rest, "the final scan left bytes unread"


def rows_of(scanner: Scanner, data: bytes, block: int = 1 << 20) -> list[tuple[Any, ...]]:
    return [row for batch in feed(scanner, data, block) for row in batch]
