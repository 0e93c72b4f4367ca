"""How a state file begins. The command line asks of every source, so this imports no zip reader."""

import os
from typing import BinaryIO

METADATA = "streament.json"


def starts_as_state(file: BinaryIO) -> bool:
    head = file.read(30 + len(METADATA))
    return head.startswith(b"PK\x03\x04") and head[30:] == METADATA.encode()


def is_state_file(path: str | os.PathLike[str]) -> bool:
    """Whether this is a regular file that begins as a saved state does. A pipe is left unread."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return starts_as_state(file)
