"""Gives a text file's values their one spelling: decoded, composed, and missing where they mean that."""

import re
import unicodedata
from functools import partial

from ..._kernels.columns.cleaning import ValueSet, foreign_rows, overwrite
from ..._kernels.columns.column import KeyColumn
from ..._kernels.columns.converter import Converter
from ..._kernels.columns.objects import ObjectColumn
from ..options import ReadOptions
from ..sources.encodings import UTF8, WESTERN


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _respell(encoding: str, is_guess: bool, clean: bool, text: str) -> str:
    # One stray byte is enough for a guess of cp1252, whose text is hardly ever valid UTF-8.
    stays = encoding == UTF8 or (is_guess and encoding == WESTERN and not re.search("[\udc80-\udcff]", text))
    if not stays:
        text = text.encode(UTF8, "surrogateescape").decode(encoding, "streament-keep")
    return composed(text) if clean else text


class Cleaner:
    """Changes columns in place, for one thread."""

    def __init__(self, options: ReadOptions) -> None:
        self._clean, self._is_guess = options.clean, options.encoding is None
        markers = [composed(text) if options.clean else text for text in options.missing_values]
        self._markers = ValueSet(ObjectColumn(markers)) if markers else None
        self._spellings: dict[str, Converter] = {}

    def respell(self, column: KeyColumn, encoding: str) -> None:
        if encoding == UTF8 and not self._clean:
            return
        rows = foreign_rows(column, encoding == UTF8)
        if rows is not None:
            if encoding not in self._spellings:
                respell = partial(_respell, encoding, self._is_guess, self._clean)
                self._spellings[encoding] = Converter(respell, encoding)
            overwrite(column, rows, self._spellings[encoding].apply(column.take(rows)))

    @property
    def has_markers(self) -> bool:
        return self._markers is not None

    def blank_out(self, column: KeyColumn) -> KeyColumn:
        """Make the values of missing_values= missing."""
        if self._markers is not None:
            self._markers.blank_out(column)
        return column
