"""How much memory counts may take: --memory, --exact, or half of what is free."""

from functools import cached_property

import click

from .._kernels.sketch import budget
from ..counts.variables import Variables
from ..profile import Profile

_THREADS_ADDRESS_SPACE = 320 << 20  # their stacks, heaps and private counts


class MemoryPlan:
    """A default budget is tonight's alone: counts that stay exact do not keep it, and so merge with any."""

    def __init__(self, size: int | None, exact: bool, saving: bool = False, sides: int = 1) -> None:
        if size and exact:
            raise click.UsageError("--memory and --exact exclude one another")
        self.size, self.is_default = size, size is None and not exact
        self._saving, self._sides = saving, sides

    @cached_property
    def half_of_free(self) -> int:
        from .._kernels.base.headroom import address_space_left, available_bytes

        left = address_space_left()
        return int(min(available_bytes(), max(left - _THREADS_ADDRESS_SPACE, left / 4))) // 2

    def for_new(self, variables: Variables, missing: str) -> int | None:
        """The budget of counts that have none yet."""
        if not self.is_default:
            return self.size
        shape = len(variables.names), variables.joints, missing == "drop"
        size = self.half_of_free // self._sides
        if self._saving:
            from .._kernels.base.headroom import total_bytes

            # Estimates merge only if they are of one size, which must not follow what is free tonight.
            size = max(size, min(budget.ample_budget(*shape), total_bytes() // 2))
        return size if size >= budget.smallest_budget(*shape) else None

    def kept_by(self, *states: Profile) -> int | None:
        """The budget that states bring with them, unless an option overrides it."""
        estimates = [state for state in states if not state.exact]
        own = [state._options.memory or 0 for state in estimates or states]
        return (max(own) or None) if self.is_default else None

    def adopt(self, state: Profile) -> None:
        """Put a state under the budget that the options ask for, if they ask."""
        if not self.is_default and _takes_a_budget(state):
            state._change_memory(self.for_new(state._variables, state._options.missing))

    def add(self, total: Profile, more: Profile) -> None:
        if not (_takes_a_budget(total) and _takes_a_budget(more)):
            total.merge(more)
            return
        kept = self.kept_by(total, more)
        size = kept or self.for_new(total._variables, total._options.missing)
        total._change_memory(size)
        more._change_memory(size)
        total.merge(more)
        if not kept:
            self.release(total)

    def release(self, profile: Profile) -> None:
        if self.is_default and profile.exact:
            profile._change_memory(None)


def _takes_a_budget(profile: Profile) -> bool:
    return not (profile._options.forgets or profile._store.is_float)
