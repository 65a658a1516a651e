"""Regions around generators, coroutines and exceptions."""

import asyncio
import contextlib
import inspect

from nonius import region


@region("generator")
def echo():
    try:
        sent = yield 1
        yield sent
    except KeyError:
        yield "caught"
    return "done"


@region("coroutine")
async def task(result):
    for _ in range(2):
        await asyncio.sleep(0)
    return result


async def both():
    return await asyncio.gather(task(1), task(2))


@region("größe")
def fail():
    raise KeyError


async def stream():
    yield


whole, closed = echo(), echo()
assert next(whole) == 1
with region("between"):
    assert next(closed) == 1
assert whole.send(7) == 7
assert whole.throw(KeyError()) == "caught"
try:
    next(whole)
except StopIteration as stop:
    print(stop.value)
closed.close()

print(asyncio.run(both()), fail.__name__)
assert inspect.iscoroutinefunction(task) and inspect.isgeneratorfunction(echo)
with contextlib.suppress(KeyError):
    fail()
for misuse in (lambda: region(fail), lambda: region("stream")(stream)):
    try:
        misuse()
    except TypeError:
        print("refused")
