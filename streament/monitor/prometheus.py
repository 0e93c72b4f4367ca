"""A monitor's figures for Prometheus."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..base.text import escape, shorten
from ..counts.accumulator import counts_of
from ..counts.variables import as_names
from ..errors import import_extra
from .monitor import Monitor

_LONGEST_LABEL = 200
_METRICS = {  # name: label, help
    "events": (None, "Events counted since the start."),
    "entropy_bits": ("column", "Shannon entropy of the window."),
    "distinct_values": ("column", "Distinct values in the window."),
    "window_events": ("column", "Weight of the events that the entropy is taken from."),
    "rule_firing": ("rule", "1 while the rule fires."),
    "rule_ready": ("rule", "0 while the rule waits for a full window, learns, or has too few events."),
    "rule_value": ("rule", "What the rule measured at its last check."),
    "rule_expected": ("rule", "The rule's threshold, or the usual level."),
    "alerts": ("rule", "Times the rule has fired."),
}
_COUNTERS = ("events", "alerts")


class PrometheusCollector:
    """A collector to register with prometheus-client. `namespace` starts the name of each metric.

    The only labels are the monitor's columns and rules. No value from the traffic is ever one, so
    the number of series is fixed and a scrape shows nobody's address.
    """

    def __init__(self, monitor: Monitor[Any], namespace: str = "streament") -> None:
        self._core = import_extra("prometheus_client.core", "prometheus")
        if not isinstance(monitor, Monitor):
            raise TypeError(f"a PrometheusCollector needs a Monitor, not a {type(monitor).__name__}")
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", namespace):
            raise ValueError(f"namespace must be letters, digits and underscores, not {namespace!r}")
        self._monitor, self._namespace = monitor, namespace
        self._variables = list(map(as_names, counts_of(monitor.profile).variables.tracked()))
        self._columns = _labels(
            "+".join(str(name) for name in names if name is not None) for names in self._variables
        )
        self._rules = _labels(map(str, monitor.rules))

    def _families(self) -> dict[str, Any]:
        return {
            name: (self._core.CounterMetricFamily if name in _COUNTERS else self._core.GaugeMetricFamily)(
                f"{self._namespace}_{name}", help, labels=[label] if label else []
            )
            for name, (label, help) in _METRICS.items()
        }

    def describe(self) -> Iterator[Any]:
        yield from self._families().values()

    def collect(self) -> Iterator[Any]:
        families, counts = self._families(), counts_of(self._monitor.profile)
        for label, status in zip(self._rules, self._monitor.status, strict=True):
            for name, number in {
                "rule_firing": status.state == "firing",
                "rule_ready": status.state in ("ok", "firing"),
                "rule_value": status.value,
                "rule_expected": status.expected,
                "alerts": status.times_fired,
            }.items():
                if not math.isnan(number):
                    families[name].add_metric([label], float(number))
        with counts.lock:
            families["events"].add_metric([], self._monitor.position)
            for label, names in zip(self._columns, self._variables, strict=True):
                reader = counts.reader(names)
                families["entropy_bits"].add_metric([label], reader.entropy())
                families["distinct_values"].add_metric([label], reader.distinct())
                families["window_events"].add_metric([label], reader.total())
        yield from families.values()


def _labels(texts: Iterable[str]) -> list[str]:
    """Printable, short and distinct: Prometheus refuses a scrape that has a series twice."""
    taken: Counter[str] = Counter()
    labels = []
    for text in texts:
        label = shorten(escape(text), _LONGEST_LABEL)
        while taken[label]:
            taken[label] += 1
            label = f"{label} #{taken[label]}"
        taken[label] = 1
        labels.append(label)
    return labels
