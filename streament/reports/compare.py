"""compare(): how far each variable has moved from a baseline."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .. import measures
from ..counts.accumulator import Accumulator
from ..counts.comparison import Comparison
from ..counts.sketched import left_out_note
from ..counts.variables import as_names
from ..errors import ColumnError
from ..report import Report

COLUMNS = ("column", "js", "expected_js", "adjusted_js", "psi", "unseen_share", "drivers")

_PSI_SMOOTHING = 0.5
_DRIVERS = 3
_NEARLY_DISJOINT = 0.9


def compare(profile: Accumulator, baseline: Accumulator, base: float) -> Report:
    ours, theirs = profile._variables, baseline._variables
    if profile._options.missing != baseline._options.missing:
        raise ValueError(
            "one side drops missing values and the other counts them; give both the same missing="
        )
    shared = [
        variable
        for variable in ours.declared
        if set(as_names(variable)) <= set(theirs.names) and theirs.covering(as_names(variable)) is not None
    ]
    if not shared:
        raise ColumnError(f"no column is on both sides: {list(ours.names)} against {list(theirs.names)}")
    one_sided = {
        "not in the baseline": [variable for variable in ours.declared if variable not in shared],
        "only in the baseline": [it for it in theirs.declared if it in theirs.names and it not in ours.names],
    }
    notes = [f"{where}, so not compared: {names}" for where, names in one_sided.items() if names]
    estimates = [it for it in shared if _is_sketched(profile, it) or _is_sketched(baseline, it)]
    notes += [left_out_note(estimates, "compared")] * bool(estimates)
    rows = [_row(profile, baseline, it, base, notes) for it in shared if it not in estimates]
    return Report(COLUMNS, sorted(rows, key=lambda row: -row[3]), notes)


def _is_sketched(side: Accumulator, variable: Hashable) -> bool:
    with side._lock:
        return side._sketched(as_names(variable)) is not None


def _row(
    profile: Accumulator, baseline: Accumulator, variable: Hashable, base: float, notes: list[str]
) -> tuple[Any, ...]:
    ours, theirs = (side._whole_distribution(as_names(variable), "compare") for side in (profile, baseline))
    sides = Comparison(ours, theirs, variable)
    p, q = sides.p, sides.q
    js, expected = measures.js_divergence(p, q), measures.expected_js(p, q)
    unseen, gone = float(p[q == 0].sum() / p.sum()), float(q[p == 0].sum() / q.sum())
    # Ids are disjoint too, but then chance explains it.
    if min(unseen, gone) >= _NEARLY_DISJOINT and expected < _NEARLY_DISJOINT * js:
        here, there = sides.values_at(np.array([np.argmax(p * (q == 0)), np.argmax(q * (p == 0))]))
        notes.append(
            f"the two sides of {variable!r} share almost no values ({here!r:.60} here, {there!r:.60} in the "
            "baseline); if they are spelt differently, make them alike with convert="
        )
    adjusted = js - expected if abs(js - expected) > 1e-12 else 0.0
    divergences = (measures.in_base(bits, base) for bits in (js, expected, adjusted))
    return variable, *divergences, measures.psi(p, q, _PSI_SMOOTHING), unseen, sides.drivers(_DRIVERS)
