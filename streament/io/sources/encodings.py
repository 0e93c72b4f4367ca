"""Which encoding a file is in, and its text as UTF-8."""

import codecs
import re

from ...base.messages import Message, Option
from ...errors import DataError

UTF8, WESTERN = "utf-8", "cp1252"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, UTF8),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CANDIDATES = ("utf-16-le", "utf-16-be", WESTERN, "cp1251", "gb18030", "cp932", "cp949", "big5")
# Among the numbers and English of a table or a log, chardet would take any other language for Western.
_WORD_NOT_IN_ASCII = rb"(?<![@-~])[@-~]*+[\x80-\xff][@-\xff]*+"
_LEAST_CONFIDENCE = 0.02  # below it, chardet takes "café" for Cyrillic
_FEW_STRAYS = 3  # bytes, in which chardet may see any language


def detect_encoding(sample: bytes) -> str | None:
    """The encoding of these bytes, which may end inside a character. None if they do not show it."""
    if sample.isascii() and b"\0" not in sample:
        return None
    for mark, encoding in _BYTE_ORDER_MARKS:
        if sample.startswith(mark):
            return encoding
    if _is_utf8(sample):
        return UTF8
    if has_few_strays(sample):
        return WESTERN
    import chardet

    evidence = sample if b"\0" in sample else b" ".join(re.findall(_WORD_NOT_IN_ASCII, sample))
    guess = chardet.detect(evidence, include_encodings=_CANDIDATES, compat_names=False)
    return guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else WESTERN


def _is_utf8(sample: bytes) -> bool:
    """Stray bytes do not make it something else, if it has as many characters that only UTF-8 has."""
    text, size = codecs.utf_8_decode(sample, "ignore", False)
    characters, strays = len(text) - len(text.encode("ascii", "ignore")), size - len(text.encode())
    return characters >= max(strays, 1)


def has_few_strays(sample: bytes) -> bool:
    """Whether so little of it is invalid in UTF-8 that damage is as likely as another encoding."""
    strays = len(sample) - len(sample.decode(UTF8, "ignore").encode())
    return strays <= _FEW_STRAYS and b"\0" not in sample


def encoding_note(encoding: str) -> Message:
    return Message(
        f"the text is not UTF-8 and was read as {encoding}; ", Option("encoding"), " overrides that"
    )


def is_single_byte(encoding: str) -> bool:
    """Whether it is ASCII plus one character for each other byte, so a file can be scanned as it is."""
    return encoding.startswith(("cp125", "iso8859", "mac-", "koi8", "ascii"))


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    # A plain surrogateescape refuses bytes below 0x80, which a broken UTF-16 unit may hold.
    return "".join(f"\udcff{byte:02x}" for byte in error.object[error.start : error.end]), error.end


codecs.register_error("streament-keep", _keep_bytes)


class Transcoder:
    """Turns blocks of any encoding into UTF-8. Bytes that are invalid in it stay distinct."""

    def __init__(self, encoding: str, name: str) -> None:
        self._decode = codecs.getincrementaldecoder(encoding)("streament-keep").decode
        self._encoding, self._name = encoding, name

    def __call__(self, data: bytes, final: bool) -> bytes:
        try:
            return self._decode(data, final).encode(UTF8, "surrogateescape")
        except UnicodeError as error:
            cause = f"{self._name} is not in {self._encoding} ({error})"
            raise DataError(Message(f"{cause}; check ", Option("encoding"))) from None
