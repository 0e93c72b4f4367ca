"""The four reports of a profile."""

from .comparing import compare
from .grouping import entropy_by
from .ranking import Association, rank
from .summarizing import summary

__all__ = ["Association", "compare", "entropy_by", "rank", "summary"]
