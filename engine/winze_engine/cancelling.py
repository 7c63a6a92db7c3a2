"""Giving up long work, or giving way. Whatever loops over a model or a file stops on its way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Check = Callable[[], None]


class _Checks(NamedTuple):
    at_checkpoint: Check
    at_milestone: Check
    at_pause: Check


_NO_CHECKS = _Checks(lambda: None, lambda: None, lambda: None)
_checks = ContextVar("checks", default=_NO_CHECKS)


def checkpoint() -> None:
    """May raise, so call it only where stopping leaves nothing half changed."""
    _checks.get().at_checkpoint()


def milestone() -> None:
    """A checkpoint in work whose results are kept, so that asking again goes on from there."""
    _checks.get().at_milestone()


def with_checkpoints(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        checkpoint()
        yield item


def with_pauses(items: list[T]) -> Iterator[T]:
    """Checkpoints at which the engine may be asked other questions. Never inside a query."""
    for item in items:
        _checks.get().at_pause()
        yield item


@contextmanager
def cancellable(
    check: Check, at_milestone: Check | None = None, at_pause: Check | None = None
) -> Iterator[None]:
    """Within it, on this thread, each checkpoint calls `check`, which raises to cancel.

    So do milestones and pauses, unless they are given something else to call.
    """
    token = _checks.set(_Checks(check, at_milestone or check, at_pause or check))
    try:
        yield
    finally:
        _checks.reset(token)
