"""Which columns and joints a profile tracks, and where they are in its store."""

from collections.abc import Collection, Hashable, Iterable
from copy import copy
from functools import cached_property
from itertools import combinations

from ..base.messages import Message, Option
from ..errors import ColumnError

Names = tuple[Hashable, ...]

MOST_PAIRED_COLUMNS = 1000


def as_names(columns: object) -> Names:
    """One name, or a tuple or list of names, as a tuple."""
    return tuple(columns) if isinstance(columns, tuple | list) else (columns,)


def stored_order(name: Hashable) -> tuple[bool, str]:
    """How a store sorts its columns. Saved states rely on it."""
    return (True, name) if isinstance(name, str) else (False, str(name))


def _with_their_columns(groups: Iterable[Names]) -> list[Hashable]:
    """Each group's names and then, if it is a joint, the group itself."""
    variables: list[Hashable] = []
    for group in groups:
        variables += [*group, group] if len(group) > 1 else group
    return list(dict.fromkeys(variables))


class Variables:
    """A store orders its columns by name, so profiles that declare theirs in another order still merge."""

    def __init__(
        self, columns: Iterable[Hashable] | str, target: Hashable = None, pairs: bool = False
    ) -> None:
        groups = [
            tuple(dict.fromkeys(as_names(c))) for c in ([columns] if isinstance(columns, str) else columns)
        ]
        if not groups or not all(groups):
            raise ValueError('a profile needs columns, such as ["ip", ("path", "status")]')
        if isinstance(target, tuple | list):
            raise TypeError(f"target must be one column, not {target!r}")
        self.target, self.pairs = target, bool(pairs)
        self.declared = _with_their_columns(groups if target is None else [*groups, (target,)])
        self.names: Names = tuple(dict.fromkeys(name for group in self.declared for name in as_names(group)))
        if nested := [name for name in self.names if isinstance(name, tuple)]:
            raise TypeError(f"a joint is a flat tuple of names, but one holds {nested[0]!r}")
        self.is_named = self.names != (None,)
        self.stored: Names = tuple(sorted(self.names, key=stored_order))
        self.position_of = {name: position for position, name in enumerate(self.stored)}
        self.positions = tuple(map(self.position_of.__getitem__, self.names))  # by declared column
        self.store_order = sorted(range(len(self.names)), key=self.positions.__getitem__)  # the reverse

        joints = {self._members(group) for group in groups}
        if target is not None:
            joints.update(self._members((name, target)) for name in self.names)
        if pairs and len(self.names) > MOST_PAIRED_COLUMNS:
            cause = f" takes at most {MOST_PAIRED_COLUMNS:,} columns, not {len(self.names):,}"
            raise ValueError(
                Message(Option("pairs", True), f"{cause}; name fewer, or pass ", Option("target"))
            )
        if pairs:
            joints.update(combinations(range(len(self.names)), 2))
        self.joints = tuple(sorted(members for members in joints if len(members) > 1))
        members = [(position,) for position in range(len(self.names))] + list(self.joints)
        self._variable_by_members = {group: variable for variable, group in enumerate(members)}
        self._variable_by_names: dict[Names, int | None] = {}
        self.declared_variables = {
            group: self._variable_by_members[self._members(as_names(group))] for group in self.declared
        }

    def _members(self, names: Names) -> tuple[int, ...]:
        for name in names:
            if name not in self.position_of:
                raise ColumnError(
                    f"there is no column {name!r}; the profile has {list(self.names)}. "
                    f"To track it, name it: Profile([..., {name!r}])"
                )
        return tuple(sorted({self.position_of[name] for name in names}))

    def variable_of(self, names: Names) -> int | None:
        """The variable of exactly these columns, in any order, if there is one."""
        if names not in self._variable_by_names:
            if len(self._variable_by_names) > 4096:
                self._variable_by_names = {}
            variable = self._variable_by_names[names] = self._variable_by_members.get(self._members(names))
            return variable
        return self._variable_by_names.get(names)

    def covering(self, names: Names) -> int | None:
        """The smallest variable that holds all these columns, if there is one."""
        if (variable := self.variable_of(names)) is not None:
            return variable
        wanted = set(self._members(names))
        candidates = min((self._joints_of[position] for position in wanted), key=len, default=self.joints)
        supersets = [joint for joint in candidates if wanted.issubset(joint)]
        return self._variable_by_members[min(supersets, key=len)] if supersets else None

    @cached_property
    def _joints_of(self) -> list[list[tuple[int, ...]]]:
        """By position, the joints that hold a column."""
        joints_of: list[list[tuple[int, ...]]] = [[] for _ in self.names]
        for joint in self.joints:
            for position in joint:
                joints_of[position].append(joint)
        return joints_of

    def find(self, names: Names) -> tuple[int, list[int]]:
        """The smallest variable that holds these columns, and each one's place in it."""
        if not names:
            raise ValueError("name at least one column")
        variable = self.covering(names)
        if variable is None:
            names = tuple(dict.fromkeys(names))
            cause = f"the columns {names} are not tracked together"
            advice = Message(f"declare them as a tuple, Profile([..., {names}])")
            if len(names) == 2:
                advice = Message(advice, ", or ", Option("target", names[1]), ", or ", Option("pairs", True))
            raise ColumnError(Message(f"{cause}; ", advice))
        members = self.members_of(variable)
        return variable, [members.index(self.position_of[name]) for name in names]

    def holds(self, names: Names) -> bool:
        """Whether these columns are counted together."""
        return bool(names) and set(names) <= self.position_of.keys() and self.covering(names) is not None

    def tracked(self) -> list[Hashable]:
        """The declared columns and tuples, and then the joints that `target=` or `pairs=` added."""
        declared = {self.variable_of(as_names(variable)) for variable in self.declared}
        joints = [tuple(self.stored[position] for position in joint) for joint in self.joints]
        return [*self.declared, *(joint for joint in joints if self.variable_of(joint) not in declared)]

    def showing(self, groups: Iterable[Names], dropped: Collection[Hashable]) -> "Variables":
        """The same variables, of which reports list only these, less those that hold a dropped column."""
        narrowed = copy(self)
        narrowed.declared = [
            it for it in _with_their_columns(groups) if set(as_names(it)).isdisjoint(dropped)
        ]
        return narrowed

    def members_of(self, variable: int) -> tuple[int, ...]:
        return (variable,) if variable < len(self.names) else self.joints[variable - len(self.names)]

    def describe(self, variable: int) -> str:
        names = tuple(self.stored[position] for position in self.members_of(variable))
        if not self.is_named:
            return "the histogram"
        return f"column {names[0]!r}" if len(names) == 1 else f"the joint of {names}"

    def refuse_different(self, other: "Variables") -> None:
        if (self.stored, self.joints) != (other.stored, other.joints):
            ours, theirs = (
                set(map(side.describe, range(len(side.names) + len(side.joints)))) for side in (self, other)
            )
            raise ValueError(f"a merge needs the same variables, but only one side has {min(ours ^ theirs)}")


UNNAMED = Variables([None])
