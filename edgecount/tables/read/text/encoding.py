"""The bytes of a text file as UTF-8."""

import codecs
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import chardetng_py
import numpy as np
import polars as pl
from numpy.typing import NDArray

from edgecount.base.errors import InvalidInput
from edgecount.work import Outcome, Work, spans

_BLOCK, _BLOCKS_PER_TASK = 1 << 19, 16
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
        found = self._by_block(lambda block: [np.count_nonzero(block == c) for c in characters])
        return list(np.sum(found, axis=0).tolist())

    def beyond_ascii(self) -> bytes:
        """Whole lines, from the first block that holds such a character."""
        largest = np.array(self._by_block(lambda block: block.max(initial=0)))
        with self.open() as file:
            file.seek(_BLOCK * int(np.argmax(largest > 127)))
            return file.read(_BLOCK) + file.readline() if largest.max() > 127 else b""

    @cached_property
    def _bytes(self) -> NDArray[np.uint8]:
        if isinstance(self.source, Path):
            return np.asarray(np.memmap(self.source, mode="r"))
        return np.frombuffer(self.source, np.uint8)

    def _by_block(self, measure: Callable[[NDArray[np.uint8]], Outcome]) -> list[Outcome]:
        blocks = np.split(self._bytes, range(_BLOCK, len(self._bytes), _BLOCK))
        runs = [blocks[slice(*span)] for span in spans(len(blocks), _BLOCKS_PER_TASK)]
        found = Work(pl.thread_pool_size()).map(lambda run: list(map(measure, run)), runs)
        return list(chain.from_iterable(found))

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
    # A few labels cannot tell the Latin code pages apart, so the hint favours the Western one.
    found = chardetng_py.detect(text.beyond_ascii(), allow_utf8=True, tld=b"fr")
    return _WINDOWS.get(found, found)
