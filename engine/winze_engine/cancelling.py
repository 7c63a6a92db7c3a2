"""Giving up long work. Whatever loops over a model or a file calls `checkpoint` on its way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Check = Callable[[], None]

_at_checkpoint: ContextVar[Check] = ContextVar("at_checkpoint", default=lambda: None)
_at_milestone: ContextVar[Check] = ContextVar("at_milestone", default=lambda: None)


def checkpoint() -> None:
    """May raise, so call it only where stopping leaves nothing half changed."""
    _at_checkpoint.get()()


def milestone() -> None:
    """A checkpoint in work whose results are kept, so that asking again goes on from there."""
    _at_milestone.get()()


def with_checkpoints(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        checkpoint()
        yield item


@contextmanager
def cancellable(check: Check, at_milestone: Check | None = None) -> Iterator[None]:
    """Within it, on this thread, each checkpoint calls `check`, which raises to cancel.

    So does each milestone, unless there is an `at_milestone` to call in its place.
    """
    first, second = _at_checkpoint.set(check), _at_milestone.set(at_milestone or check)
    try:
        yield
    finally:
        _at_checkpoint.reset(first)
        _at_milestone.reset(second)
