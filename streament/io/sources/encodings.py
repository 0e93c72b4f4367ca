"""Which encoding bytes are in, and whether they are text at all."""

import codecs
import re

from ...errors import DataError

UTF8 = "utf-8"
_MARKS = (
    (codecs.BOM_UTF8, UTF8),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_COMMON = ["gb18030", "cp932", "cp949", "big5", "cp1251", "cp1252"]  # the earlier wins a tie
# What Chinese reads as in these, and Japanese or Korean text has little of: narrow kana, and hanja.
_UNLIKELY = {"cp932": "[\uff61-\uff9f]", "cp949": "[\u4e00-\u9fff]"}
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


def detect_encoding(head: bytes) -> str | None:
    """The encoding of a file that starts so, or None while it is all ASCII."""
    if head.isascii() and b"\0" not in head:
        return None
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > min(len(head), 4096) / 4 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None if head.isascii() or is_binary(head) else encoding_of_sample(head)


def encoding_of_sample(sample: bytes) -> str:
    """The encoding of bytes that are not all ASCII. They may end inside a character."""
    text = codecs.utf_8_decode(sample, "surrogateescape", False)[0]
    stray = len(text) - len(text.encode("utf-16-le", "ignore").decode("utf-16-le"))
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * stray:
        return UTF8
    words = b" ".join(re.findall(rb"(?<![@-~])[@-~]*+[\x80-\xff][0-9@-\xff]*+(?!\Z)", sample)[:2000])
    # A few accents among ASCII letters give charset_normalizer too little to go on: it says Cyrillic.
    runs = re.findall(rb"[\x80-\xff]+", words)
    accents = re.findall(
        rb"(?<![\x80-\xff])[\x80\x84-\xff](?![\x80-\xff])|[A-Za-z]{2}[\xc0-\xff]{2}\b", words
    )
    if len(accents) >= 0.75 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    matches = from_bytes(words, cp_isolation=_COMMON, preemptive_behaviour=False)
    ranked = [
        (match.chaos, -match.coherence, _COMMON.index(match.encoding))
        for match in matches
        if 10 * len(re.findall(_UNLIKELY.get(match.encoding, "\ufffd"), str(match))) < len(str(match))
    ]
    return _COMMON[min(ranked)[2]] if ranked else "cp1252"


def first_foreign_bytes(data: bytes, size: int) -> bytes:
    """A sample of data from just before its first byte that is not ASCII."""
    found = re.search(rb"[\x80-\xff]", data)
    start = max(found.start() - 16, 0) if found else 0
    return data[start : start + size]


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
            raise DataError(f"{self._name} is not in {self._encoding} ({error}); check encoding=") from None


def is_binary(head: bytes) -> bool:
    # A log that was truncated under its writer has a run of zeros.
    sample = head[:4096].strip(b"\0")
    return len(sample) - len(sample.translate(None, _CONTROLS)) > max(3, len(sample) / 20)


def refuse_other_files(name: str, head: bytes, trust_text: bool) -> None:
    """Raise DataError for a file that is not text."""
    if b"\0" in head[:512] or head.startswith((b"%PDF", b"\x04")):
        for signature, kind, advice in _OTHER_FILES:
            if re.match(signature, head, re.S):
                raise DataError(f"{name} is {kind}; {advice}")
    if not trust_text and is_binary(head):
        raise DataError(f"{name} is a binary file; if it is text after all, pass encoding= or delimiter=")
