"""rank(): the columns by what they tell about a target."""

from collections.abc import Hashable

from .. import measures
from .._kernels.stores.cells import entropy_bits
from ..counts.accumulator import Accumulator
from ..counts.distribution import Distribution
from ..counts.sketched import left_out_note
from ..counts.variables import Names, as_names
from ..report import Report

COLUMNS = ("column", "gain", "gain_ratio", "adjusted_gain")

_FEWEST_ROWS_FOR_A_NOTE = 10
_SAMPLED_VALUES = 50


class Association:
    """What two variables share, and what they would share by chance, in bits."""

    def __init__(self, profile: Accumulator, x: Names, y: Names, purpose: str) -> None:
        joint = profile._whole_distribution(x + y, purpose)
        self.x, y_side = joint.marginal(range(len(x))), joint.marginal(range(len(x), len(x + y)))
        self.rows = int(joint.counts.sum())
        self.x_bits, self.y_bits = entropy_bits(self.x.counts), entropy_bits(y_side.counts)
        self.shared = measures.snap(self.x_bits + self.y_bits - entropy_bits(joint.counts))
        self.expected = (
            measures.expected_mutual_information(self.x.counts, y_side.counts) if self.rows else 0.0
        )

    def beyond_chance(self) -> float:
        excess = self.shared - self.expected
        return excess if abs(excess) > 1e-12 else 0.0

    def adjusted(self) -> float:
        room = (self.x_bits + self.y_bits) / 2 - self.expected
        # With no room, both are constant or both are all unique: scikit-learn calls that a perfect match.
        return min(1.0, self.beyond_chance() / room) if room > 1e-12 else float(self.rows > 0)


def rank(profile: Accumulator, target: Hashable, base: float) -> Report:
    if target is None:
        raise ValueError('rank needs a target: rank("label"), on a profile made with target="label"')
    variables, label = profile._variables, as_names(target)
    variables.find(label)
    others = [variable for variable in variables.declared if not set(as_names(variable)) & set(label)]
    tracked = [variable for variable in others if variables.covering(as_names(variable) + label) is not None]
    if others and not tracked:
        variables.find(as_names(others[0]) + label)
    untracked = [name for name in others if name not in tracked and not isinstance(name, tuple)]
    notes = [f"not tracked with {target!r}, so not ranked: {untracked}; pass target={target!r}"] * bool(
        untracked
    )

    rows = []
    with profile._lock:
        estimates = [variable for variable in tracked if profile._sketched(as_names(variable) + label)]
        notes += [left_out_note(estimates, "ranked")] * bool(estimates)
        for variable in (variable for variable in tracked if variable not in estimates):
            association = Association(profile, as_names(variable), label, "rank")
            total = profile._store.total()  # only now, since the wall clock may just have moved a window
            complete = association.rows / total if total else 0.0
            gain, adjusted = complete * association.shared, complete * association.beyond_chance()
            ratio = min(1.0, gain / association.x_bits) if association.x_bits else 0.0
            rows.append((variable, measures.in_base(gain, base), ratio, measures.in_base(adjusted, base)))
            if _is_continuous(association.x, association.rows):
                notes.append(
                    f"{variable!r} is numeric and mostly unique, so its gain is chance; "
                    f"group it with convert={{{variable!r}: se.bins([...])}}"
                )
    return Report(COLUMNS, sorted(rows, key=lambda row: -row[-1]), notes)


def _is_continuous(column: Distribution, rows: int) -> bool:
    if len(column.ids) > 1 or rows < _FEWEST_ROWS_FOR_A_NOTE or 2 * len(column.counts) <= rows:
        return False
    try:
        for value in column.column().slice(0, _SAMPLED_VALUES):
            float(0 if value is None else value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True
