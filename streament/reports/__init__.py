"""The four reports of a profile."""

from .compare import compare
from .entropy_by import entropy_by
from .rank import Association, rank
from .summary import summary

__all__ = ["Association", "compare", "entropy_by", "rank", "summary"]
