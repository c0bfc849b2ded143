"""The local files behind a path, folder, pattern, URL or stream. It imports no reader."""

import glob
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, Any, BinaryIO, NamedTuple
from urllib.parse import unquote, urlsplit

from edgecount.base.errors import InvalidInput

Source = str | os.PathLike[str] | BinaryIO

_URL = re.compile(r"[a-z][a-z0-9]+://", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[]")
_CLIENT: Any = {"timeout": "1h", "allow_http": True}
"""The client's own limit, 30 s, is on the whole download. HTTP is used only where a URL says so."""


class File(NamedTuple):
    name: str
    """Within its folder or archive. Steps such as `year=2024/` become columns."""
    path: Path


def find_files(source: Source | Sequence[Source], scratch: Path) -> list[File]:
    """What is not a local file yet is copied into the folder `scratch`."""
    if isinstance(source, Sequence) and not isinstance(source, str):
        return [file for one in source for file in find_files(one, scratch)]
    if not isinstance(source, str | os.PathLike):
        return [_copied(source, "the stream", scratch)]
    if isinstance(source, str) and source.startswith("file://"):
        source = unquote(urlsplit(source).path)
    if isinstance(source, str) and _URL.match(source):
        files = _downloaded(source, scratch)
    elif (path := Path(source).expanduser()).is_dir():
        files = _matching(path, "**/*")
    elif not path.exists() and _WILDCARD.search(str(path)):
        root, pattern = _split_pattern(str(path))
        files = _matching(Path(root), pattern)
    else:
        with path.open("rb") as stream:  # A pipe can be read only once.
            local = path.is_file() and stream.seekable()
            return [
                File(path.name, path.absolute()) if local else _copied(stream, path.name, scratch)
            ]
    if not files:
        raise InvalidInput("found no files there; check the name of the folder, or the pattern")
    return files


def is_data(name: str) -> bool:
    """Not what Spark, macOS or Office leave beside the data, such as _SUCCESS or .DS_Store."""
    steps = PurePosixPath(name).parts
    return not any(step.startswith((".", "_", "~$")) and "=" not in step for step in steps)


def in_order(name: str) -> list[str]:
    """A key that sorts part-2 before part-10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def scratch_file(scratch: Path) -> IO[bytes]:
    return NamedTemporaryFile(dir=scratch, delete=False)


def _copied(stream: BinaryIO, name: str, scratch: Path) -> File:
    with scratch_file(scratch) as copy:
        shutil.copyfileobj(getattr(stream, "buffer", stream), copy)
    return File(name, Path(copy.name))


def _split_pattern(text: str) -> tuple[str, str]:
    """The folder above the first wildcard, and the rest."""
    root, slash, _ = _WILDCARD.split(text)[0].rpartition("/")
    return root + slash, text[len(root + slash) :]


def _matching(root: Path, pattern: str) -> list[File]:
    names = sorted(glob.glob(pattern, root_dir=root, recursive=True), key=in_order)  # noqa: PTH207
    return [File(n, root.absolute() / n) for n in names if is_data(n) and (root / n).is_file()]


def _downloaded(url: str, scratch: Path) -> list[File]:
    """Through the client that polars uses, so the same variables hold the credentials."""
    import obstore

    def fetch(name: str, key: str) -> File:
        with scratch_file(scratch) as copy:
            copy.writelines(store.get(key).stream())
        return File(name, Path(copy.name))

    address = urlsplit(url)
    try:
        if address.scheme in ("http", "https"):
            store = obstore.store.from_url(url, client_options=_CLIENT)
            return [fetch(PurePosixPath(address.path).name, "")]
        store = obstore.store.from_url(
            f"{address.scheme}://{address.netloc}", client_options=_CLIENT
        )
        key = "".join(url.split("/", 3)[3:])
        root, pattern = _split_pattern(key) if _WILDCARD.search(key) else (key, "*")
        if root == key and key and not key.endswith("/"):
            with suppress(FileNotFoundError):  # then it is a folder
                return [fetch(PurePosixPath(key).name, key)]
        keys = [entry["path"] for page in store.list(root or None) for entry in page]
        names = {key.removeprefix(root).lstrip("/"): key for key in sorted(keys, key=in_order)}
        return [fetch(n, k) for n, k in names.items() if is_data(n) and fnmatchcase(n, pattern)]
    except (obstore.exceptions.BaseError, FileNotFoundError, ValueError) as error:
        # The client's own message quotes the address, which may be signed.
        raise InvalidInput(
            f"cannot read from {address.scheme}://{address.hostname} ({type(error).__name__}); "
            "check the address, and the credentials in the environment"
        ) from None
