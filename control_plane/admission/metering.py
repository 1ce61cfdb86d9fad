"""How much of the loop a coroutine takes, leaving out its waits."""

import time
import types
from collections.abc import Awaitable, Callable, Generator
from typing import Any


@types.coroutine
def metered(job: Awaitable[None], charge: Callable[[float], None]) -> Generator[Any, None, None]:
    """Await `job`, and give `charge` the seconds of each stretch that it runs."""
    steps = job.__await__()
    thrown: BaseException | None = None
    while True:
        began = time.thread_time()
        try:
            awaited = steps.send(None) if thrown is None else steps.throw(thrown)
        except StopIteration:
            return
        finally:
            charge(time.thread_time() - began)
        try:
            thrown = None
            yield awaited
        except BaseException as error:
            thrown = error
