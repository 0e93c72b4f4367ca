"""Refuses files that hold no rows, and says what they are."""

import re

from ...base.messages import Message, Option
from ...errors import DataError

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1b"))
_AS_CSV = "save it as CSV"
_UNPACK = "unpack it first; gzip, zstd, bzip2 and xz are read directly"
_OTHER_FILES = (
    (rb"PK\x03\x04.{26}streament\.json", "a saved state", "give its path to se.load or to a command"),
    (rb"PK\x03\x04.*?(xl/|\[Content_Types]|opendocument\.spreadsheet)", "a spreadsheet workbook", _AS_CSV),
    (rb"\xd0\xcf\x11\xe0", "a spreadsheet workbook or another Office file", _AS_CSV),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18", "a 7z, RAR or LZ4 archive", _UNPACK),
    (rb"%PDF-\d", "a PDF document", "export its table as CSV"),
    (rb"SQLite format 3\0", "an SQLite database", "export a table as CSV"),
    (rb"ARROW1\0", "an Arrow file", "open it with pyarrow and pass the table to Profile.update"),
)


def _is_binary(head: bytes) -> bool:
    # A log that was truncated under its writer has a run of zeros.
    sample = head[:4096].strip(b"\0")
    if b"\0" in sample:
        sample = re.sub(rb"([\r\n])\0+", rb"\1", sample)
    return len(sample) - len(sample.translate(None, _CONTROLS)) > max(3, len(sample) / 20)


def refuse_other_files(name: str, head: bytes, trust_text: bool) -> None:
    """Raise DataError for a file that is not text."""
    if b"\0" in head[:512] or head.startswith((b"%PDF", b"\x04")):
        for signature, kind, advice in _OTHER_FILES:
            if re.match(signature, head, re.S):
                raise DataError(f"{name} is {kind}; {advice}")
    if not trust_text and _is_binary(head):
        advice = Message("if it is text after all, pass ", Option("encoding"), " or ", Option("delimiter"))
        raise DataError(Message(f"{name} is a binary file; ", advice))


def refuse_documents(name: str, start: bytes) -> None:
    """Raise DataError for text that is one document, and no record a line."""
    if not start.startswith((b"[", b"{", b"<")):
        return
    if re.match(rb'\[\s*(?:[{["\]]|-?[\d.]+\s*,|\Z)', start):
        raise DataError(f"{name} is a JSON array, not one object a line; convert it with: jq -c '.[]'")
    if re.match(rb'\{[ \t]*\r?\n\s*"', start):
        raise DataError(
            f"{name} is JSON spread over many lines, not one object a line; convert it with: jq -c ."
        )
    if re.match(rb"(?i)<(?:\?xml|!doctype|html)", start):
        advice = Message(Option("format", "lines"), " or ", Option("pattern"), " reads its lines")
        raise DataError(Message(f"{name} is an HTML or XML document; ", advice))
