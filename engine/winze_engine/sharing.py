"""Sharing a long loop with a copy of this process, if whoever runs the engine can make one."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# An item, and what the copy made of it. None if that is left to the loop.
Shares = Generator[tuple[T, R | None], None, None]
Sharer = Callable[[list[Any], Callable[[Any], Any]], Shares[Any, Any]]


def _alone(items: list[T], work: Callable[[T], R]) -> Shares[T, R]:
    return ((item, None) for item in items)


_sharer: ContextVar[Sharer] = ContextVar("sharer", default=_alone)


def shared_out(items: list[T], work: Callable[[T], R]) -> closing[Shares[T, R]]:
    """Each item once: the first ones first, then in any order.

    Of all that `work` does, only its result arrives, pickled.
    """
    return closing(_sharer.get()(items, work))


@contextmanager
def sharing(sharer: Sharer) -> Iterator[None]:
    """Within it, on this thread, `sharer` does the work of `shared_out`."""
    token = _sharer.set(sharer)
    try:
        yield
    finally:
        _sharer.reset(token)
