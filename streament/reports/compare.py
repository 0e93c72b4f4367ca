"""compare(): how far each variable has moved from a baseline."""

from collections.abc import Hashable
from operator import itemgetter
from typing import Any

import numpy as np

from .. import measures
from ..base.messages import Message, Option
from ..counts.comparison import Comparison
from ..counts.counts import Counts
from ..counts.reader import left_out_note
from ..counts.variables import as_names
from ..errors import ColumnError
from ..report import Report

COLUMNS = ("column", "js", "expected_js", "adjusted_js", "psi", "unseen_share", "drivers")

_PSI_SMOOTHING = 0.5
_DRIVERS = 3
_NEARLY_DISJOINT = 0.9


def compare(counts: Counts, baseline: Counts, base: float) -> Report:
    ours, theirs = counts.variables, baseline.variables
    if counts.options.missing != baseline.options.missing:
        cause = "one side drops missing values and the other counts them"
        raise ValueError(Message(f"{cause}; give both the same ", Option("missing")))
    shared = [variable for variable in ours.declared if theirs.holds(as_names(variable))]
    if not shared:
        raise ColumnError(f"no column is on both sides: {list(ours.names)} against {list(theirs.names)}")
    dropped = theirs.position_of.keys() - ours.position_of.keys()
    one_sided = {
        "not in the baseline": [it for it in ours.declared if not theirs.holds(as_names(it))],
        "only in the baseline": [it for it in theirs.declared if it in dropped],
    }
    notes = [f"{where}, so not compared: {names}" for where, names in one_sided.items() if names]
    estimates = [it for it in shared if not all(side.is_exact(as_names(it)) for side in (counts, baseline))]
    if estimates:
        notes.append(left_out_note(estimates, "compared"))
    left_out = set(estimates)
    rows = [_row(counts, baseline, it, base, notes) for it in shared if it not in left_out]
    return Report(COLUMNS, sorted(rows, key=itemgetter(COLUMNS.index("adjusted_js")), reverse=True), notes)


def _row(
    counts: Counts, baseline: Counts, variable: Hashable, base: float, notes: list[str]
) -> tuple[Any, ...]:
    ours, theirs = (
        side.distribution(as_names(variable), "compare").of_integers("compare") for side in (counts, baseline)
    )
    sides = Comparison(ours, theirs, variable)
    p, q = sides.p, sides.q
    js, expected, adjusted = measures.adjusted_js(p, q)
    unseen, gone = float(p[q == 0].sum() / p.sum()), float(q[p == 0].sum() / q.sum())
    # Ids are disjoint too, but then chance explains it.
    if min(unseen, gone) >= _NEARLY_DISJOINT and expected < _NEARLY_DISJOINT * js:
        here, there = sides.values_at(np.array([np.argmax(p * (q == 0)), np.argmax(q * (p == 0))]))
        finding = (
            f"the two sides of {variable!r} share almost no values ({here!r:.60} here, {there!r:.60} in the "
            "baseline); if they are spelt differently, make them alike with "
        )
        notes.append(Message(finding, Option("convert")))
    divergences = (measures.in_base(bits, base) for bits in (js, expected, adjusted))
    return variable, *divergences, measures.psi(p, q, _PSI_SMOOTHING), unseen, sides.drivers(_DRIVERS)
