"""How a state file begins. The command line asks of every source, so this imports no zip reader."""

from typing import BinaryIO

METADATA = "streament.json"


def starts_as_state(file: BinaryIO) -> bool:
    head = file.read(30 + len(METADATA))
    return head.startswith(b"PK\x03\x04") and head[30:] == METADATA.encode()
