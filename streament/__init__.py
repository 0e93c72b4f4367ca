"""Exact, one-pass entropy of categorical data."""

try:
    from ._kernels import events as _events  # noqa: F401
except ImportError as error:
    if not (error.name or "").startswith(__name__):
        raise
    raise ImportError(
        "streament's compiled kernels are not built. In the checkout, run: python -m pip install -e ."
    ) from error

from .binning import bins
from .comparison import Driver
from .errors import ColumnError, DataError, DataWarning
from .functions import (
    conditional_entropy,
    cross_entropy,
    entropy,
    joint_entropy,
    js_divergence,
    kl_divergence,
    mutual_information,
)
from .histogram import Histogram
from .logloss import LogLoss
from .measures import Estimate
from .profile import Profile
from .report import Report

__version__ = "0.1.0"

__all__ = [
    "ColumnError",
    "DataError",
    "DataWarning",
    "Driver",
    "Estimate",
    "Histogram",
    "LogLoss",
    "Profile",
    "Report",
    "bins",
    "conditional_entropy",
    "cross_entropy",
    "entropy",
    "joint_entropy",
    "js_divergence",
    "kl_divergence",
    "mutual_information",
]
