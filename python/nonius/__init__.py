"""Marks regions of a program for `nonius run` to measure. Without it they do nothing.

Use `with nonius.region("load"):`, or decorate a function with `@nonius.region("solve")`.
"""

from __future__ import annotations

import ctypes
import functools
import inspect
import sys
import types
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

__all__ = ["region"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _look_up(symbol: str) -> Callable[[bytes, int], None] | None:
    """A function of the probe, if that is in the process."""
    if sys.platform != "linux":
        return None
    try:
        # Unlike CDLL, this keeps the interpreter's lock, so an edge waits for no other thread.
        function = ctypes.PyDLL(None)[symbol]
    except (AttributeError, OSError):
        return None
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
    function.restype = None
    return function


_begin = _look_up("nonius_region_begin_n")
_end = _look_up("nonius_region_end_n")


class region:
    """A named region, as a context manager or a decorator. Threads and recursion may share one.

    Regions nest within a thread, so a `with` block must not hold a `yield` or an `await`.
    Decorate the generator or the async function instead. Its region is then open only while it
    runs, and each stretch up to a suspension counts as one call.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a region needs a string for its name: region("solve")')
        self._name = name.encode("utf-8", "backslashreplace")

    def __enter__(self) -> None:
        if _begin is not None:
            _begin(self._name, len(self._name))

    def __exit__(self, *exception: object) -> None:
        if _end is not None:
            _end(self._name, len(self._name))

    def __call__(self, function: _Function) -> _Function:
        # The wrappers are there without the probe too, so that the program behaves alike.
        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from _in_steps(self, function(*args, **kwargs)))

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            return await _in_steps(self, function(*args, **kwargs))

        wrapper: Callable[..., Any] = plain
        if inspect.isasyncgenfunction(function):
            raise TypeError("cannot mark an async generator; mark what it calls")
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
        return cast(_Function, functools.wraps(function)(wrapper))


@types.coroutine
def _in_steps(marked: region, steps: Any) -> Generator[Any, Any, Any]:
    """Drives a generator or a coroutine, with the region closed while that is suspended."""
    resume, sent = steps.send, None
    while True:
        try:
            with marked:
                yielded = resume(sent)
        except StopIteration as stop:
            return stop.value
        try:
            resume, sent = steps.send, (yield yielded)
        except BaseException as thrown:  # noqa: BLE001 (it is thrown on)
            resume, sent = steps.throw, thrown


def _calibrate() -> None:
    """Lets the probe time empty regions, which cost far more here than in compiled code."""
    outer = region("\x01calibration in Python")
    inner = region("\x01empty region")
    for _ in range(4):
        with outer:
            for _ in range(32):
                with inner:
                    pass


if _begin is not None:
    _calibrate()
