"""Compilation with numba, and its disk cache. `jit` imports this module on first use."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from xxhash import xxh3_64_hexdigest

from tagaura.core.progress import print_terminal_notice
from tagaura.scoring.intrinsics import INTRINSICS
from tagaura.scoring.jit import CacheMissError, link_function, tier_override

#: A hash of this package's source files, whose functions are linked into their compiled callers.
_SOURCE_HASH = xxh3_64_hexdigest(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
)


def create_dispatcher(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Return `numba.njit(**options)` of `function`, linked to its callees' compiled versions."""
    if numba.config.DISABLE_JIT:
        return link_function(function, lambda callee: callee.interpreted)
    linked = link_function(function, lambda callee: callee.compiled, INTRINSICS)
    dispatcher = numba.njit(error_model="numpy", **options)(linked)
    if "inline" not in options:
        with suppress(RuntimeError, OSError):
            _enable_disk_cache(dispatcher)
    return dispatcher


def _enable_disk_cache(dispatcher: Any) -> None:
    """Cache in numba's own locations, or in a temporary directory if none is writable."""
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        numba.config.CACHE_DIR = str(_create_private_cache_directory())
        dispatcher.enable_caching()
    # numba invalidates an entry when the function's own file changes, but not when a callee's
    # does. It has no public interface for that, so pyproject.toml caps its version.
    cache_file = dispatcher._cache._cache_file
    cache_file._source_stamp = (cache_file._source_stamp, _SOURCE_HASH)


def _create_private_cache_directory() -> Path:
    """Return this user's temporary cache directory. numba executes its files, so it is private."""
    directory = Path(tempfile.gettempdir(), f"tagaura-numba-{os.getuid()}")
    directory.mkdir(0o700, exist_ok=True)
    status = directory.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{directory} is accessible to other users.")
    return directory


class _CacheMissListener(event.Listener):  # type: ignore[misc]
    """Handles numba's compile event, which occurs only for code that is not in the disk cache."""

    def on_start(self, compile_event: Any) -> None:
        if compile_event.data["dispatcher"].py_func.__module__.startswith("tagaura."):
            if tier_override.get() == "cached":
                raise CacheMissError
            _print_compilation_notice()

    def on_end(self, compile_event: Any) -> None:
        pass


@cache
def _print_compilation_notice() -> None:
    print_terminal_notice("Compiling code for this machine; later runs reuse it…")


event.register("numba:compile", _CacheMissListener())
