"""Where pickles of release 0.1 look for an estimate."""

from .measures.estimated import Estimated as Estimated
