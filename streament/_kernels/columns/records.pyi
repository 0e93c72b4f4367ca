from collections.abc import Hashable, Iterator

def gather_fields(
    records: Iterator[object], names: tuple[Hashable, ...], columns: list[list[object]], limit: int
) -> int: ...
