"""How much memory counts may take: a given size, any, or half of what is free."""

from functools import cached_property

from .._kernels.sketch import budget
from ..base.messages import Message, Option
from ..counts.counts import Counts
from ..counts.options import Options
from ..counts.variables import Variables
from ..errors import UsageError

_THREADS_ADDRESS_SPACE = 320 << 20  # their stacks, heaps and private counts


class MemoryPlan:
    """The default budget depends on free memory, so counts that stay exact do not keep it."""

    def __init__(self, size: int | None, exact: bool, saving: bool = False, sides: int = 1) -> None:
        if size and exact:
            raise UsageError(Message(Option("memory"), " and ", Option("exact"), " exclude one another"))
        self.size, self.is_default = size, size is None and not exact
        self.saving, self._sides = saving, sides

    @cached_property
    def half_of_free(self) -> int:
        from .._kernels.base.headroom import address_space_left, available_bytes

        left = address_space_left()
        return int(min(available_bytes(), max(left - _THREADS_ADDRESS_SPACE, left / 4))) // 2

    def for_new(self, variables: Variables, options: Options) -> int | None:
        """The budget of counts that have none yet."""
        if not self.is_default:
            return self.size
        shape = len(variables.names), variables.joints, options.missing == "drop"
        size = self.half_of_free // self._sides
        if self.saving:
            from .._kernels.base.headroom import total_bytes

            # Estimates merge only if they are of one size, so that must not depend on free memory.
            size = max(size, min(budget.ample_budget(*shape), total_bytes() // 2))
        return size if size >= budget.smallest_budget(*shape) else None

    def kept_by(self, *states: Counts) -> int | None:
        """The budget that states bring with them, unless an option overrides it."""
        estimates = [state for state in states if not state.is_exact()]
        own = [state.options.memory or 0 for state in estimates or states]
        return (max(own) or None) if self.is_default else None

    def adopt(self, state: Counts) -> None:
        """Put a state under the budget that the options ask for, if they ask."""
        if not self.is_default and _takes_a_budget(state):
            state.change_memory(self.for_new(state.variables, state.options))

    def add(self, total: Counts, more: Counts) -> None:
        if not (_takes_a_budget(total) and _takes_a_budget(more)):
            total.merge(more)
            return
        kept = self.kept_by(total, more)
        size = kept or self.for_new(total.variables, total.options)
        total.change_memory(size)
        more.change_memory(size)
        total.merge(more)
        if not kept:
            self.release(total)

    def release(self, counts: Counts) -> None:
        if self.is_default and counts.is_exact():
            counts.change_memory(None)


def _takes_a_budget(counts: Counts) -> bool:
    return not (counts.options.forgets or counts.store.is_float)
