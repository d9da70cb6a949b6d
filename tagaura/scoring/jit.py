"""The decorators for numeric loops, which run either compiled by numba or in the interpreter.

Compiling a query's code takes many seconds, and even loading it from the disk cache takes longer
than interpreting a query on the starter catalogue. So numba is imported only by the first call
that `set_interpreter_budget` does not cover. A decorated function must give the same result in
both tiers: a Python float times a float32 is a float32 in numpy, but a float64 in numba.

With `NUMBA_DISABLE_JIT=1` every call is interpreted, for debugging and coverage.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, update_wrapper
from types import FunctionType
from typing import Any, Literal, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
#: "cached" is "compiled", except that a call raises `CacheMissError` instead of compiling.
Tier = Literal["compiled", "cached"]

#: A call whose array arguments are larger than this in total is never interpreted.
_MAX_INTERPRETED_BYTES = 4 << 20

#: The tier that `use_tier` has selected for the current thread, if any.
tier_override = ContextVar[Tier | None]("tier_override", default=None)
#: The CPU time that this process has spent in interpreted calls, and its limit.
_interpreted_seconds, _max_interpreted_seconds = 0.0, 0.0


class CacheMissError(Exception):
    """In the tier "cached", a function's machine code is not in the disk cache."""


class TieredFunction:
    """A function that is interpreted while the budget allows, until its first compiled call."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options, self._call = function, options, self._select_tier_and_call
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)

    @cached_property
    def compiled(self) -> Any:
        """The numba dispatcher."""
        from tagaura.scoring.compiler import create_dispatcher

        return create_dispatcher(self._function, self._options)

    @cached_property
    def interpreted(self) -> Callable[..., Any]:
        """The Python function, whose callees are interpreted too."""
        return link_function(self._function, lambda callee: callee.interpreted)

    def _select_tier_and_call(self, *arguments: Any) -> Any:
        global _interpreted_seconds
        if (
            _interpreted_seconds < _max_interpreted_seconds
            and tier_override.get() is None
            and _count_array_bytes(arguments) <= _MAX_INTERPRETED_BYTES
        ):
            start_time = time.thread_time()
            with np.errstate(all="ignore"):  # compiled code overflows silently too
                result = self.interpreted(*arguments)
            _interpreted_seconds += time.thread_time() - start_time
        else:
            result = self.compiled(*arguments)
            self._call = self.compiled
        return result


def set_interpreter_budget(seconds: float) -> None:
    """Interpret this process's calls on small arrays, until they have used `seconds` of CPU."""
    global _max_interpreted_seconds
    _max_interpreted_seconds = _interpreted_seconds + seconds


def get_interpreted_seconds() -> float:
    """Return the CPU time that this process has spent in interpreted calls."""
    return _interpreted_seconds


@contextmanager
def use_tier(tier: Tier) -> Iterator[None]:
    """Run this thread's calls in `tier`, whatever the interpreter's budget."""
    token = tier_override.set(tier)
    try:
        yield
    finally:
        tier_override.reset(token)


def link_function(
    function: Callable[..., Any],
    select_version: Callable[[TieredFunction], Any],
    replacements: Mapping[Any, Any] | None = None,
) -> Callable[..., Any]:
    """Return a copy of `function` that calls `select_version(callee)` for each tiered callee.

    `replacements` maps plain functions to substitutes. A callee must be a global name that the
    body of `function` itself uses, and not an attribute of a module.
    """
    namespace = dict(function.__globals__)
    for name in function.__code__.co_names:
        value = namespace.get(name)
        if isinstance(value, TieredFunction):
            namespace[name] = select_version(value)
        elif replacements and isinstance(value, FunctionType):
            namespace[name] = replacements.get(value, value)
    return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def _count_array_bytes(value: object) -> int:
    """Return the size of the arrays in `value`, which may be nested in tuples."""
    if isinstance(value, tuple):
        return sum(map(_count_array_bytes, value))
    return value.nbytes if isinstance(value, np.ndarray) else 0


def compile_cached(function: Function, **options: bool) -> Function:
    """Compile `function` on first use, release the GIL in it, and cache the machine code on disk.

    `options` go to `numba.njit`. With no writable cache directory, each process compiles again.
    Python callers pass positional arguments only.
    """
    return cast(Function, TieredFunction(function, nogil=True, **options))


def compile_without_refcount(function: Function) -> Function:
    """Like `compile_cached`, without reference counting. `function` must not allocate an array.

    Each reference count update is an atomic instruction, and together they would take a third of
    a small query's time.
    """
    return compile_cached(function, _nrt=False)


def compile_inline(function: Function) -> Function:
    """Inline `function` into its callers, which avoids reference counting of its arguments."""
    return cast(Function, TieredFunction(function, inline="always"))


def prefetch(array: Any, index: int) -> None:
    """Start loading `array[index]` into the CPU cache. An out-of-range `index` is harmless."""


@compile_inline
def prefetch_entries(indices: Any, weights: Any, start: int, stop: int, max_count: int) -> None:
    """Prefetch the first `max_count` entries in `start:stop` of two arrays of 4-byte items."""
    for entry in range(start, min(stop, start + max_count), 16):
        prefetch(indices, entry)
        prefetch(weights, entry)
