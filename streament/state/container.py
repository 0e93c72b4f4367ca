"""The state file: an uncompressed zip of one JSON document and flat .npy arrays."""

import json
import os
import re
import struct
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._kernels.values.fingerprints import fingerprint
from ..errors import DataError
from .atomic import replacing
from .signature import METADATA
from .snapshot import Snapshot, require
from .values import decode_values, encode_values

# Narrower than what NumPy reads, which evaluates the header and believes its shape.
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00(..)\{'descr': '(\|[iu]1|<i[248]|<f8)', 'fortran_order': False, "
    rb"'shape': \((\d{1,18}),\), \} *\n",
    re.DOTALL,
)
_ZIP_FAULTS = (zipfile.BadZipFile, EOFError, NotImplementedError, OverflowError, struct.error)


class PortableSnapshot(Snapshot):
    """A snapshot whose metadata is nothing but JSON."""

    fingerprint: int | None = None  # of the file that it was read from

    def encode(self, values: list[Any]) -> list[Any]:
        return encode_values(values)

    def decode(self, values: list[Any]) -> list[Any]:
        return decode_values(values)


def write_state(snapshot: PortableSnapshot, path: str | os.PathLike[str]) -> None:
    metadata = json.dumps(snapshot.metadata, allow_nan=False, separators=(",", ":"))
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(METADATA, len(metadata)), metadata)
        for name, array in snapshot.arrays.items():
            with archive.open(_member(f"{name}.npy", array.nbytes), "w") as member:
                np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(array))
                member.write(array.data.cast("B"))


def _member(name: str, size: int) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # undated, so that equal states give equal files
    member.file_size = size  # decides whether it needs ZIP64
    return member


def read_state(file: BinaryIO) -> PortableSnapshot:
    size = file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            _check_members(members, size)
            snapshot = PortableSnapshot(_read_metadata(archive.read(members[0])))
            snapshot.fingerprint = fingerprint(tuple((it.CRC, it.file_size) for it in members))
            for member in members[1:]:
                require(member.filename.endswith(".npy"), "it holds a member that is no array")
                snapshot.arrays[member.filename.removesuffix(".npy")] = _read_array(archive.read(member))
    except (*_ZIP_FAULTS, UnicodeDecodeError) as error:
        raise DataError(f"it was cut short or altered: {error!r:.200}") from None
    return snapshot


def _check_members(members: list[zipfile.ZipInfo], size: int) -> None:
    """Reading them all must take no more memory than the file has bytes."""
    require(members and members[0].filename == METADATA, f"{METADATA} is not its first member")
    require(len({member.filename for member in members}) == len(members), "two members have one name")
    require(sum(member.file_size for member in members) <= size, "its members are larger than it is")
    for member in members:
        require(
            member.compress_type == zipfile.ZIP_STORED
            and member.compress_size == member.file_size
            and not member.flag_bits & 1,
            "a member is compressed or encrypted",
        )
        require(0 <= member.header_offset < size, "a member lies outside it")


def _read_metadata(data: bytes) -> dict[str, Any]:
    try:
        metadata = json.loads(data.decode())
    except (ValueError, RecursionError) as error:
        raise DataError(f"{METADATA} is no JSON: {error}") from None
    if not isinstance(metadata, dict):
        raise DataError(f"{METADATA} is no JSON object")
    return metadata


def _read_array(data: bytes) -> NDArray[Any]:
    header = _NPY_HEADER.match(data)
    if not header or int.from_bytes(header[1], "little") != header.end() - 10:
        raise DataError("an array has a malformed header")
    dtype = np.dtype(header[2].decode())
    require(int(header[3]) * dtype.itemsize == len(data) - header.end(), "an array is not as long as it says")
    return np.frombuffer(data, dtype, offset=header.end())
