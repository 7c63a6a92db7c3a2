"""Giving up long work. Whatever loops over a model or a file calls `checkpoint` on its way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


def checkpoint() -> None:
    """May raise, so call it only where stopping leaves nothing half changed."""
    _check.get()()


def with_checkpoints(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        checkpoint()
        yield item


@contextmanager
def cancellable(check: Callable[[], None]) -> Iterator[None]:
    """Within it, on this thread, each checkpoint calls `check`, which raises to cancel."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)
