"""Exact, one-pass entropy of categorical data."""

import importlib
from typing import TYPE_CHECKING

try:
    from ._kernels.base import vectors as _vectors  # noqa: F401
except ImportError as error:
    if not (error.name or "").startswith(__name__):
        raise
    raise ImportError(
        "streament's compiled kernels are not built. In the checkout, run: python -m pip install -e ."
    ) from error

if TYPE_CHECKING:
    from . import dask as dask
    from .binning import bins
    from .counts.comparison import Driver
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
    from .io.live.follow import follow
    from .io.read import read, read_csv
    from .io.scan import scan
    from .io.timeline import timeline
    from .loading import load
    from .logloss import LogLoss
    from .measures import Estimate
    from .monitor import Above, Alert, Below, Drift, LogHandler, Monitor, PrometheusCollector, Shift
    from .profile import Profile
    from .report import Report

# Imported on first use, to keep `import streament` quick.
_LAZY = {
    "Above": ".monitor",
    "Alert": ".monitor",
    "Below": ".monitor",
    "ColumnError": ".errors",
    "DataError": ".errors",
    "DataWarning": ".errors",
    "Drift": ".monitor",
    "Driver": ".counts.comparison",
    "Estimate": ".measures",
    "Histogram": ".histogram",
    "LogHandler": ".monitor",
    "LogLoss": ".logloss",
    "Monitor": ".monitor",
    "Profile": ".profile",
    "PrometheusCollector": ".monitor",
    "Report": ".report",
    "Shift": ".monitor",
    "bins": ".binning",
    "conditional_entropy": ".functions",
    "cross_entropy": ".functions",
    "entropy": ".functions",
    "follow": ".io.live.follow",
    "joint_entropy": ".functions",
    "js_divergence": ".functions",
    "kl_divergence": ".functions",
    "load": ".loading",
    "mutual_information": ".functions",
    "read": ".io.read",
    "read_csv": ".io.read",
    "scan": ".io.scan",
    "timeline": ".io.timeline",
}

__version__ = "0.1.0"

__all__ = [
    "Above",
    "Alert",
    "Below",
    "ColumnError",
    "DataError",
    "DataWarning",
    "Drift",
    "Driver",
    "Estimate",
    "Histogram",
    "LogHandler",
    "LogLoss",
    "Monitor",
    "Profile",
    "PrometheusCollector",
    "Report",
    "Shift",
    "bins",
    "conditional_entropy",
    "cross_entropy",
    "entropy",
    "follow",
    "joint_entropy",
    "js_divergence",
    "kl_divergence",
    "load",
    "mutual_information",
    "read",
    "read_csv",
    "scan",
    "timeline",
]

if not TYPE_CHECKING:  # or type checkers would accept any misspelt name

    def __getattr__(name):
        if name == "dask":  # not in __all__, where `import *` would hide Dask itself
            return importlib.import_module(".dask", __name__)
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(_LAZY[name], __name__), name)
        return value

    def __dir__():
        return sorted({*globals(), *_LAZY})
