"""A store with its variables and options, and how its counts are read under the lock."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

from .. import measures
from .._kernels.events.accumulator import Events
from .._kernels.sketch.budget import Budget
from .._kernels.stores.store import Store
from .distribution import Distribution
from .options import Options
from .sketched import Sketched
from .variables import Names, Variables


class Counted(Events):
    _options: Options
    _variables: Variables

    def _start(self, variables: Variables, options: Options) -> None:
        self._variables, self._options = variables, options
        self._store = options.new_store(len(variables.names), variables.joints)

    def _empty_like(self) -> Self:
        twin = type(self).__new__(type(self))
        twin._start(self._variables, self._options)
        return twin

    def _new_store(self) -> Any:
        return self._options.new_store(self._store.width, self._store.joints)

    @property
    def _timed(self) -> bool:
        return self._options.by_time

    @property
    def _ordered(self) -> bool:
        return self._options.forgets

    @property
    def nbytes(self) -> int:
        """The memory that the values and their counts hold."""
        with self._lock:
            self._store.refresh()
            return self._store.nbytes

    def __sizeof__(self) -> int:  # by which a Dask worker decides what to spill
        return self.nbytes

    @property
    def exact(self) -> bool:
        """False once `memory=` has turned a variable into an estimate."""
        store = self._store
        return not (isinstance(store, Budget) and store.sketch_count)

    def _sketched(self, names: Names) -> Sketched | None:
        """The sketch that these columns would be read from, if they are not exact. It needs the lock."""
        store = self._store
        if type(store) is not Budget or not store.sketch_count:
            return None
        variable = self._variables.find(names)[0]
        sketch = store.sketches[variable]
        return None if sketch is None else Sketched(store, self._variables, variable, sketch)

    def _refuse_sketch(self, names: Names, purpose: str) -> None:
        if sketched := self._sketched(names):
            raise sketched.refusal(purpose)

    def _out_of_memory(self, error: MemoryError, store: Store) -> MemoryError:
        return MemoryError(
            f"{self._variables.describe(store.last_variable)} has too many distinct values to count exactly "
            f'({error}). Pass memory="1GiB" for an estimate in bounded memory, group its values with '
            "convert=, leave it out, or spread it over a cluster with streament.dask.summary"
        )

    def _distribution(
        self, names: Names, complete: bool | None = None, purpose: str = "this"
    ) -> Distribution:
        """The counts of these columns. With `complete`, or under missing="drop", of complete rows only."""
        variable, parts = self._variables.find(names)
        with self._lock:
            self._store.refresh()
            self._refuse_sketch(names, purpose)
            whole = Distribution.of(self._store, variable)
        distribution = whole.marginal(parts)
        if self._store.drop_missing if complete is None else complete:
            return distribution.rows(distribution.is_complete())
        return distribution

    def _whole_distribution(self, names: Names, purpose: str) -> Distribution:
        distribution = self._distribution(names, purpose=purpose)
        if distribution.counts.dtype.kind == "f":
            raise ValueError(
                f"{purpose} needs whole counts, which half_life= and fractional weights do not give"
            )
        return distribution

    def _size(self, names: Names) -> tuple[float, Any]:
        """The weight of the rows that these columns' measures use, and their distinct values."""
        variable = self._variables.variable_of(names)
        with self._lock:
            if sketched := self._sketched(names):
                return sketched.declared(names).total, sketched.distinct()
            if variable is not None:
                self._store.refresh()
                return self._store.size(variable)
        counts = self._distribution(names).counts
        return counts.sum().item(), len(counts)

    def _entropies(self, groups: Sequence[Names], method: str = "plugin") -> list[float]:
        """The entropy in bits of each group, all from the rows of the first, which holds the others."""
        if method == "plugin":
            tracked = [self._variables.variable_of(group) for group in groups]
            variables = [variable for variable in tracked if variable is not None]
            with self._lock:
                store = self._store
                if sketched := self._sketched(groups[0]):
                    return sketched.entropies(groups)
                if len(variables) == len(groups) and (self.exact or not any(map(self._sketched, groups))):
                    store.refresh()
                    if not store.drop_missing or len({store.size(v)[0] for v in variables}) == 1:
                        return [store.entropy(variable) for variable in variables]
        measures.check_method(method)
        union = tuple(dict.fromkeys(groups[0]))
        joint = (
            self._distribution(union) if method == "plugin" else self._whole_distribution(union, repr(method))
        )
        return [
            measures.corrected_entropy(joint.marginal([union.index(name) for name in group]).counts, method)
            for group in groups
        ]

    def _describe(self, *arguments: str, **facts: Hashable) -> str:
        options = [f"{name}={value!r}" for name, value in self._options.as_arguments().items()]
        summary = ", ".join(f"{name} {value}" for name, value in facts.items())
        settings = ", ".join([*arguments, *options])
        return f"<{type(self).__name__}{f'({settings})' if settings else ''}: {summary}>"
