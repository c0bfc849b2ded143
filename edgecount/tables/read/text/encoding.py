"""The bytes of a text file as UTF-8."""

import codecs
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import chardetng_py
import numpy as np

from edgecount.base.errors import InvalidInput

_BLOCK = 1 << 18
# The detector's names for Windows code pages, where Python means a smaller set or nothing by them.
_WINDOWS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "windows-874": "cp874"}
_NOT_TEXT = (
    "the file is not {} text, Parquet, Arrow, .npy or xlsx; save it as one of those, or set the "
    "option encoding (such as cp1252 or utf-16-le)"
)


@dataclass(frozen=True)
class Text:
    source: Path | bytes
    notes: list[str] = field(default_factory=list)

    def open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), "utf-8-sig", newline="")

    def count(self, characters: bytes) -> list[int]:
        """Of each, in one pass."""
        totals = np.zeros(len(characters), np.int64)
        with self.open() as file:
            while len(block := np.frombuffer(file.read(_BLOCK), np.uint8)):
                totals += [np.count_nonzero(block == character) for character in characters]
        return list(totals.tolist())

    def head(self, size: int = _BLOCK) -> bytes:
        with self.open() as file:
            return file.read(size).removeprefix(codecs.BOM_UTF8)


def not_text(encoding: str = "UTF-8") -> InvalidInput:
    return InvalidInput(_NOT_TEXT.format(encoding))


def read_text(path: Path, encoding: str | None) -> Text:
    """UTF-8 with usual line ends is left where it is."""
    text = Text(path)
    encoding = encoding or _encoding(text)
    try:
        utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        if not utf8 or re.search(rb"\r[^\n]", text.head()):
            notes = [] if utf8 else [f"Read as {encoding}; if letters look wrong, set encoding."]
            text = Text(path.read_text(encoding).encode(), notes)
    except UnicodeError:
        raise not_text(encoding) from None
    except LookupError:
        raise InvalidInput("encoding is not known; try utf-8, cp1252 or utf-16") from None
    if re.search(rb"[\x01-\x08\x0e-\x19]|\0.\0.\0", text.head()[:1024], re.DOTALL):
        raise not_text()
    return text


def _encoding(text: Text) -> str:
    if text.head().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    with text.open() as file:
        pieces = iter(lambda: file.read(_BLOCK) + file.readline(), b"")
        telling = next((piece for piece in pieces if not piece.isascii()), b"")
    # A few labels cannot tell the Latin code pages apart, so the hint favours the Western one.
    found = chardetng_py.detect(telling, allow_utf8=True, tld=b"fr")
    return _WINDOWS.get(found, found)
