"""rank(): the columns by what they tell about a target."""

from collections.abc import Hashable
from operator import itemgetter

from .. import measures
from .._kernels.stores.cells import entropy_bits
from ..base.messages import Message, Option
from ..counts.counts import Counts
from ..counts.distribution import Distribution
from ..counts.reader import left_out_note
from ..counts.variables import Names, as_names
from ..report import Report

COLUMNS = ("column", "gain", "gain_ratio", "adjusted_gain")

_FEWEST_ROWS_FOR_A_NOTE = 10
_SAMPLED_VALUES = 50


class Association:
    """What two variables share, and what they would share by chance, in bits."""

    def __init__(self, counts: Counts, x: Names, y: Names, purpose: str) -> None:
        joint = counts.distribution(x + y, purpose).of_integers(purpose)
        self.x, y_side = joint.marginal(range(len(x))), joint.marginal(range(len(x), len(x + y)))
        self.rows = int(joint.counts.sum())
        self.x_bits, self.y_bits = entropy_bits(self.x.counts), entropy_bits(y_side.counts)
        self.shared = measures.snap(self.x_bits + self.y_bits - entropy_bits(joint.counts))
        self.expected = (
            measures.expected_mutual_information(self.x.counts, y_side.counts) if self.rows else 0.0
        )

    def beyond_chance(self) -> float:
        return measures.beyond_chance(self.shared, self.expected)

    def adjusted(self) -> float:
        room = (self.x_bits + self.y_bits) / 2 - self.expected
        # With no room, both are constant or both are all unique: scikit-learn calls that a perfect match.
        return min(1.0, self.beyond_chance() / room) if room > 1e-12 else float(self.rows > 0)


def rank(counts: Counts, target: Hashable, base: float) -> Report:
    if target is None:
        raise ValueError('rank needs a target: rank("label"), on a profile made with target="label"')
    variables, label = counts.variables, as_names(target)
    variables.find(label)
    others = [variable for variable in variables.declared if not set(as_names(variable)) & set(label)]
    tracked = [variable for variable in others if variables.holds(as_names(variable) + label)]
    if others and not tracked:
        variables.find(as_names(others[0]) + label)
    untracked = [it for it in others if not (isinstance(it, tuple) or variables.holds((it, *label)))]
    notes: list[str] = []
    if untracked:
        cause = f"not tracked with {target!r}, so not ranked: {untracked}"
        notes.append(Message(f"{cause}; pass ", Option("target", target)))

    rows = []
    with counts.lock:
        estimates = [variable for variable in tracked if not counts.is_exact(as_names(variable) + label)]
        if estimates:
            notes.append(left_out_note(estimates, "ranked"))
        for variable in (it for it in tracked if counts.is_exact(as_names(it) + label)):
            association = Association(counts, as_names(variable), label, "rank")
            total = counts.store.total()  # only now, since the wall clock may just have moved a window
            complete = association.rows / total if total else 0.0
            gain, adjusted = complete * association.shared, complete * association.beyond_chance()
            ratio = min(1.0, gain / association.x_bits) if association.x_bits else 0.0
            rows.append((variable, measures.in_base(gain, base), ratio, measures.in_base(adjusted, base)))
            if _is_continuous(association.x, association.rows):
                finding = f"{variable!r} is numeric and mostly unique, so its gain is chance; group it with "
                notes.append(Message(finding, Option("convert", "se.bins([...])", variable)))
    return Report(COLUMNS, sorted(rows, key=itemgetter(COLUMNS.index("adjusted_gain")), reverse=True), notes)


def _is_continuous(column: Distribution, rows: int) -> bool:
    if len(column.ids) > 1 or rows < _FEWEST_ROWS_FOR_A_NOTE or 2 * len(column.counts) <= rows:
        return False
    try:
        for value in column.column().slice(0, _SAMPLED_VALUES):
            float(0 if value is None else value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True
