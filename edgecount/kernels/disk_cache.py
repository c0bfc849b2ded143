"""Compiled kernels on disk, under a hash of all that went into them.

Numba's own cache looks only at a kernel's file. It misses a change to a callee or a constant in
another file, and fails to import where no folder can be written to.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import xxhash
from numba.core import caching, config

_LOCATORS = (
    caching.UserProvidedCacheLocator,
    caching.InTreeCacheLocator,
    caching.UserWideCacheLocator,
)
_COMPILER_PACKAGES = ("numba", "llvmlite")
_DECORATORS = f"{__package__}.jit"


def _home(value: object) -> str:
    """The name of the module that a value is, or that defines it."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return name if isinstance(name, str) else ""


def _holds_kernels(name: str) -> bool:
    values = vars(sys.modules[name]).values()
    homes = {home for value in values for home in (_home(value), _home(type(value)))}
    return any(home.partition(".")[0] in _COMPILER_PACKAGES for home in homes)


@cache
def _source_hash(name: str) -> bytes:
    return xxhash.xxh3_64_digest(Path(str(sys.modules[name].__file__)).read_bytes())


def _modules_behind(name: str) -> list[str]:
    """The module, and all in its package whose kernels or intrinsics it can reach."""
    package, reached = name.partition(".")[0], [name]
    for module in reached:
        homes = {_home(value) for value in vars(sys.modules[module]).values()}
        own = (home for home in homes - {*reached} if home.partition(".")[0] == package)
        reached += [home for home in own if home in sys.modules and _holds_kernels(home)]
    return sorted({*reached, _DECORATORS})


@cache
def _read_sources(name: str) -> None:
    """While the module is imported, since its files may be replaced before a kernel compiles."""
    for module in _modules_behind(name):
        _source_hash(module)


def _frozen(value: object) -> str | None:
    """What numba would compile in for this global, if it is data."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{xxhash.xxh3_64_hexdigest(value.tobytes())}"
    if isinstance(value, tuple):
        return str(list(map(_frozen, value)))
    if isinstance(value, type) and issubclass(value, tuple):
        return str(getattr(value, "_fields", ()))
    return repr(value) if isinstance(value, int | float | complex | str | np.generic) else None


def _constants(name: str) -> Iterator[str]:
    """Its own and those that it imports, also as `module.NAME`."""
    package, names = name.partition(".")[0], vars(sys.modules[name])
    modules = [one for one in names.values() if isinstance(one, ModuleType)]
    for space in (names, *(vars(one) for one in modules if _home(one).startswith(f"{package}."))):
        for key, value in space.items():
            if not key.startswith("__") and (frozen := _frozen(value)):
                yield f"{key}={frozen}"


@cache
def source_stamp(name: str) -> str:
    """Of the kernels in a module. Bounds checks change the code, and numba's key omits them."""
    digest = xxhash.xxh3_64(repr(bool(config.BOUNDSCHECK)).encode())
    for module in _modules_behind(name):
        digest.update(_source_hash(module) + "\n".join(sorted(_constants(module))).encode())
    return digest.hexdigest()


class _AnyFolder(caching.InTreeCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """`_Files` chooses the folder."""


class _Serialiser(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_AnyFolder,)


class _Files:
    """One kernel's files: read from any of numba's folders, written to the first that allows it."""

    def __init__(self, function: Any, base: str) -> None:
        self._function, self._base = function, base

    def _indexes(self) -> Iterator[tuple[Path, Any]]:
        stamp, source = source_stamp(self._function.__module__), self._function.__code__.co_filename
        for locator in _LOCATORS if config.CACHE_DIR else _LOCATORS[1:]:
            folder = locator(self._function, source).get_cache_path()
            yield Path(folder), caching.IndexDataCacheFile(folder, f"{self._base}.{stamp}", stamp)

    def load(self, key: object) -> Any:
        for _, index in self._indexes():
            with suppress(OSError):
                if (found := index.load(key)) is not None:
                    return found
        return None

    def save(self, key: object, data: object) -> None:
        for folder, index in self._indexes():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                index.save(key, data)
                self._remove_stale(folder)
                return

    def _remove_stale(self, folder: Path) -> None:
        kernel, stamp = self._base.rpartition("-")[0], source_stamp(self._function.__module__)
        python = self._base.rpartition(".")[2]
        for path in folder.glob(f"{kernel}-*.{python}.*nb[ci]"):
            if stamp not in path.name:
                path.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Serialiser

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        _read_sources(function.__module__)
        self._cache_file = _Files(function, self._impl.filename_base)
