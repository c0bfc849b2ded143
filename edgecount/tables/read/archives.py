"""Compressed files and zip archives, unpacked within the sample's allowance."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal

from xopen import xopen

from edgecount.base.errors import InvalidInput
from edgecount.tables.limits import Allowance
from edgecount.tables.read.sources import File, in_order, is_data, scratch_file

MAX_FILES = 10_000
_COMPRESSIONS: dict[Literal["gz", "bz2", "xz", "zst"], bytes] = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\x28\xb5\x2f\xfd",
}
_DEEPEST = 2
_BLOCK = 1 << 20


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def unpacked(file: File, scratch: Path, allowance: Allowance, depth: int = 0) -> Iterator[File]:
    """The plain files that this one holds, or itself."""
    start = first_bytes(file.path)
    kind = next((kind for kind, magic in _COMPRESSIONS.items() if re.match(magic, start)), None)
    members = _zip_members(file.path) if start.startswith(b"PK\x03\x04") else None
    if not kind and members is None:
        yield file
        return
    if depth == _DEEPEST:
        raise InvalidInput("archives are nested too deeply; unpack the file first")
    threads = int(kind == "gz")  # For the others, xopen would start a program.
    for name, stream in members or [
        (file.name, xopen(file.path, "rb", None, threads, format=kind))
    ]:
        with stream, scratch_file(scratch) as plain:
            while block := stream.read(_BLOCK):
                allowance.take_extracted(len(block))
                plain.write(block)
        yield from unpacked(File(name, Path(plain.name)), scratch, allowance, depth + 1)


def _zip_members(path: Path) -> list[tuple[str, IO[bytes]]] | None:
    """None for a workbook, which is a zip archive too."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if is_data(name) and not name.endswith("/")]
        if "[Content_Types].xml" in names:
            return None
        if "mimetype" in names:
            raise InvalidInput("the file is an OpenDocument; save it as xlsx or CSV")
        if len(names) > 1 and all(name.endswith(".npy") for name in names):
            raise InvalidInput("the file holds several arrays; save each sample as one .npy file")
        if not 1 <= len(names) <= MAX_FILES:
            raise InvalidInput(
                f"the archive must hold 1 to {MAX_FILES:,} files, not {len(names):,}"
            )
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise InvalidInput("the archive needs a password; unpack it first")
        return [(name, archive.open(name)) for name in sorted(names, key=in_order)]
