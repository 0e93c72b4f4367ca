"""Find a flood and a scan in access logs of any size: python examples/huge_log.py [LOG ...]"""

import sys

import streament as se

logs = sys.argv[1:] or ["access.log"]  # examples/make_log.py writes one

profile = se.scan(logs, [("ip", "path"), "status"])
print(profile.summary(), end="\n\n")

# When one client sends most requests, the entropy of the addresses falls.
minutes = [row for row in se.timeline(logs, ["ip"], every="1min") if row["rows"]]
usual = sorted(row["ip"] for row in minutes)[len(minutes) // 2]
if flooded := [row for row in minutes if row["ip"] < usual - 2]:
    print(f"A flood began at {flooded[0]['start']:%H:%M}: {flooded[0]['ip']:.1f} bits, not {usual:.1f}")

# A scanner never asks for the same path twice, so its paths have the highest entropy.
for client in profile.entropy_by("path", by="ip", n=1):
    print(f"{client['value']} asked for {client['distinct']:,} paths in {client['count']:,} requests")
