"""Rules over a window or decay, the alerts they raise, and hooks into logging and Prometheus."""

from .alerts import Alert
from .handler import LogHandler
from .monitor import Monitor
from .prometheus import PrometheusCollector
from .rules import Above, Below, Drift, Rule, Shift
from .watcher import Status

__all__ = [
    "Above",
    "Alert",
    "Below",
    "Drift",
    "LogHandler",
    "Monitor",
    "PrometheusCollector",
    "Rule",
    "Shift",
    "Status",
]
