"""Feeds bytes to a scanner as a reader of files would, but in buffers with nothing to spare."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from streament._kernels.scanners.scanner import PADDING, Scanner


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


def read_in_blocks(scanner: Any, data: bytes, rng: random.Random) -> tuple[list[tuple[Any, ...]], list[int]]:
    """The rows and their line numbers, with a block size and a filler drawn at random."""
    block = rng.choice([1, 7, 64, 100, 1 << 20] if len(data) < 300 else [63, 1000, 1 << 20])
    rows, row_lines = [], []
    for batch in feed(scanner, data, block, rng.choice([b'"', b"\n", b"\\", b"1", b" ", b'"}\n', b",\r"])):
        assert not scanner.ascii or all(value.isascii() for row in batch for value in row if value)
        rows += batch
        row_lines += map(scanner.line_of_row, range(len(batch)))
    return rows, row_lines
