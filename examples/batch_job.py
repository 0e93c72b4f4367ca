"""A nightly check of a log against all earlier ones: python examples/batch_job.py [LOG [STATE]]

It exits with status 3 if a column has drifted. Otherwise the log becomes part of the baseline.
"""

import sys
from pathlib import Path

import streament as se

log = sys.argv[1] if sys.argv[1:] else "access.log"  # examples/make_log.py writes one
state = Path(sys.argv[2] if sys.argv[2:] else "baseline.state")

profile = se.scan(log, ["ip", "path", "status"])
if state.exists():
    baseline = se.load(state)
    drift = profile.compare(baseline)
    print(drift)
    if max(drift["adjusted_js"]) > 0.1:
        sys.exit(3)
    profile.merge(baseline)
profile.save(state)
print(f"The baseline now holds {profile.total:,} rows")
