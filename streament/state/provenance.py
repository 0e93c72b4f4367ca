"""What a state knows of where its rows came from, and how they were read."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.messages import Message
from .steps import Steps, difference

NO_CHECKSUM = 1 << 32  # which no CRC-32 is
_EARLIER_PLACES = 32


class Place(NamedTuple):
    """How far a source was read. It starts with the fields of a `Position`."""

    offset: int
    head: int
    tail: int
    checksum: int = NO_CHECKSUM  # of all the bytes before it, which a scan does not stop to compute
    waiting: int = 0  # how many of the last bytes were a record that was cut short, and was not counted

    @property
    def position(self) -> tuple[int, int, int]:
        return self.offset, self.head, self.tail

    def agrees_with(self, other: "Place") -> bool:
        return self.position == other.position and len({self.checksum, other.checksum} - {NO_CHECKSUM}) < 2


class Provenance(NamedTuple):
    """What is absent from it is unknown."""

    filters: frozenset[Steps] = frozenset()  # several, if parts that were filtered differently were added
    converters: Steps = frozenset()
    places: tuple[Place, ...] = ()
    earlier_places: tuple[Place, ...] = ()  # the last few from which a source was read on
    rows: int = 0  # that came from these sources
    states: tuple[int, ...] = ()  # the fingerprints of the saved states that were added
    loaded_from: int | None = None  # the fingerprint of its own file; it is not saved

    def united(self, other: "Provenance") -> "Provenance":
        files = [file for file in (self.loaded_from, other.loaded_from) if file is not None]
        return Provenance(
            self.filters | other.filters,
            self.converters | other.converters,
            tuple(dict.fromkeys(self.places + other.places)),
            (self.earlier_places + other.earlier_places)[-_EARLIER_PLACES:],
            self.rows + other.rows,
            tuple(dict.fromkeys([*self.states, *other.states, *files])),
            files[0] if files else None,
        )

    def read_on_from(self, starts: Sequence[Place]) -> "Provenance":
        """Later places take over from these, so that a log has one however often it grows."""
        left = set(starts)
        places = tuple(place for place in self.places if place not in left)
        return self._replace(places=places, earlier_places=(*self.earlier_places, *starts)[-_EARLIER_PLACES:])

    def filter_difference(self, other: "Provenance") -> Message | None:
        if not (self.filters and other.filters):
            return None
        for ours, theirs in (self.filters, other.filters), (other.filters, self.filters):
            for steps in sorted(ours, key=sorted):
                differences = [difference(steps, others) for others in sorted(theirs, key=sorted)]
                if all(differences):
                    return differences[0]
        return None


UNKNOWN = Provenance()
