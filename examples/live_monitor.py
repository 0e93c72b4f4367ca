"""Raise an alert while a flood is under way: python examples/live_monitor.py [LOG]

This replays a log, and so it ends. A service would call monitor.add() for each request instead.
"""

import sys

import streament as se

log = sys.argv[1] if sys.argv[1:] else "access.log"  # examples/make_log.py writes one

monitor = se.Monitor(
    se.Profile(["ip", "path"], window="1min"),
    rules=[se.Below("ip", 4.0), se.Shift("path")],  # Shift learns the usual level by itself
    on_alert=print,
)
for chunk in se.read(log, ["ip", "path"]):
    monitor.update(chunk)
