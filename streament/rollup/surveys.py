"""Which of the places that a state has read up to are in a file."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from isal.isal_zlib import crc32

from .._kernels.values.fingerprints import fingerprint
from ..errors import DataError
from ..io.sources.files import LocalFile, Source
from ..io.sources.order import rotation_age
from ..io.sources.position import SAMPLE_BYTES, Tracker
from ..io.sources.streams import Stream
from ..state.provenance import Place, Provenance


class Survey(NamedTuple):
    source: Source
    held: list[Place]  # by offset
    end: Place
    is_compressed: bool
    has_line_end: bool
    is_named: bool = True  # by the caller, and not found beside a log


class PlaceIndex:
    def __init__(self, places: Iterable[Place]) -> None:
        self._by_head: dict[int, list[Place]] = defaultdict(list)
        self._head_sizes: set[int] = set()
        for place in places:
            self._by_head[place.head].append(place)
            self._head_sizes.add(min(place.offset, SAMPLE_BYTES))

    def survey(self, source: Source) -> Survey:
        """Read the whole source, since files may be alike at both ends and differ in between."""
        with closing(Stream(source)) as stream:
            candidates = self._candidates(stream)
            *found, end = _places_at(stream, sorted({place.offset for place in candidates}))
        has_line_end = b"\n" in stream.head or not stream.ended
        return Survey(source, _among(candidates, found), end, stream.compressed, has_line_end)

    def held_by(self, source: Source, below: int = 2**63) -> list[Place]:
        """Read only as far as the places that it may hold."""
        with closing(Stream(source)) as stream:
            candidates = [place for place in self._candidates(stream) if place.offset < below]
            offsets = sorted({place.offset for place in candidates})
            found = [place for _, place in zip(offsets, _places_at(stream, offsets), strict=False)]
        return _among(candidates, found)

    def _candidates(self, stream: Stream) -> list[Place]:
        stream.peek(SAMPLE_BYTES)
        start = bytes(min(stream.hole, SAMPLE_BYTES)) + stream.head[:SAMPLE_BYTES]
        heads = {fingerprint(start[:size]) for size in self._head_sizes if size <= len(start)}
        return sorted(it for head in heads for it in self._by_head.get(head, ()) if it.offset > stream.hole)


def _among(candidates: list[Place], found: list[Place]) -> list[Place]:
    at = {place.offset: place for place in found}
    return [place for place in candidates if place.offset in at and place.agrees_with(at[place.offset])]


def _places_at(stream: Stream, offsets: list[int]) -> Iterator[Place]:
    """The places at those of the ascending offsets that the stream reaches, and then its end."""
    tracker, checksum, ahead = Tracker(), 0, offsets[::-1]
    tracker.add_zeros(stream.hole)
    for block in stream.blocks():
        while block:
            size = ahead[-1] - tracker.offset if ahead else len(block)
            piece, block = block[:size], block[size:]
            tracker.add(piece)
            checksum = crc32(piece, checksum)
            if ahead and tracker.offset == ahead[-1]:
                ahead.pop()
                yield Place(*tracker.position(), checksum)
    yield Place(*tracker.position(), checksum)


def with_checksums(record: Provenance, sources: Iterable[Source]) -> Provenance:
    index, ends = PlaceIndex([]), []
    for source in sources:
        if isinstance(source, LocalFile) and source.size:
            with suppress(OSError, DataError):  # rotated since the scan
                ends.append(index.survey(source).end)
    positions = {place.position for place in record.places}
    ends = [end for end in ends if end.position in positions]
    positions -= {end.position for end in ends}
    return record._replace(places=(*ends, *(place for place in record.places if place.position in positions)))


def unfinished_rotations(log: LocalFile, index: PlaceIndex) -> list[Source]:
    """The newest rotation of a log that has been read from, and those after it."""
    for path in dict.fromkeys([log.path, os.path.realpath(log.path)]):
        newer: list[Source] = []
        for rotation in _rotations_newest_first(path):
            newer.insert(0, rotation)
            with suppress(PermissionError, DataError):  # not ours, or still being compressed
                if index.held_by(rotation):
                    return newer
    return []


def _rotations_newest_first(path: str) -> Iterator[LocalFile]:
    folder, log = os.path.split(path)
    with suppress(PermissionError):
        ages = [(age, name) for name in os.listdir(folder or ".") if (age := rotation_age(name, log))]
        for _, name in sorted(ages, reverse=True):
            if os.path.isfile(rotation := os.path.join(folder, name)) and os.path.getsize(rotation):
                yield LocalFile(rotation, os.stat(rotation))
