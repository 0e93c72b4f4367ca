"""Counting on a Dask cluster, with the same results as in one process. It needs the extra "dask"."""

from .profiles import profile, scan
from .summaries import summary

__all__ = ["profile", "scan", "summary"]
