"""The two sides of a comparison, counted alike."""

from collections.abc import Sequence
from typing import Any

from ..base.messages import Message, Option
from ..counts.accumulator import counts_of, wrap
from ..counts.counts import Counts
from ..counts.likeness import refuse_other_converters, shown_columns
from ..io.formats.time_columns import holds_stamps, is_time_name
from ..profile import Profile
from .inputs import Inputs, refuse_idle_options, require_same_conversions
from .states import narrowed


def count_sides(
    new: Inputs,
    old: Inputs,
    columns: Sequence[Any] | None,
    reading: dict[str, Any],
    threads: int | None,
    missing: str | None,
) -> tuple[Profile, Profile]:
    """Against a saved state, files are counted in the way that it was."""
    refuse_idle_options(reading, new, old)
    shown = columns
    if (state := old.saved or new.saved) is not None:
        missing, shown = missing or state.options.missing, columns or state.variables.declared
        if new.files or old.files:
            require_same_conversions(state, shown, reading)
    ours, theirs = (side.profile(shown, reading, threads, missing=missing) for side in (new, old))
    _check_sides(counts_of(ours), counts_of(theirs))
    return (ours, theirs) if columns else _without_stamps(ours, theirs)


def _check_sides(new: Counts, old: Counts) -> None:
    """Other rows are worth comparing, and other spellings of the values are not."""
    refuse_other_converters(new, old, shown_columns(new) & shown_columns(old))
    if cause := new.provenance.filter_difference(old.provenance):
        new.notes.append(Message("the sides were filtered differently: ", cause))


def _without_stamps(new: Profile, old: Profile) -> tuple[Profile, Profile]:
    """Two days never share their time stamps, so those would fail every threshold."""
    shared = [name for name in new.columns if name in old]
    stamps = [name for name in shared if is_time_name(name) and holds_stamps(_top_value(new, name))]
    if not 0 < len(stamps) < len(shared):
        return new, old
    new, old = (wrap(Profile, narrowed(counts_of(side), None, stamps)) for side in (new, old))
    for name in stamps:
        new.notes.append(
            Message(f"{name!r} holds time stamps and was left out; ", Option("columns"), " compares it")
        )
    return new, old


def _top_value(profile: Profile, name: Any) -> object:
    return next((value for value, _ in profile[name].most_common(2) if value is not None), "")
