"""Lists, arrays, data frames and records, as the column batches that the kernels count."""

from .sequences import AT_HAND, column_batches, to_column
from .tables import column_names, known_rows, table_batches

__all__ = ["AT_HAND", "column_batches", "column_names", "known_rows", "table_batches", "to_column"]
