"""Sets that are nearly always tiny, and now and then huge.

A large model has a million of them, and a `set` of one member takes four times the memory of a
tuple. So a bag is a tuple until it is large enough for a search through it to matter.
"""

from typing import TypeAlias, TypeVar

T = TypeVar("T")
K = TypeVar("K")

Bag: TypeAlias = tuple[T, ...] | set[T]

_MOST_IN_A_TUPLE = 16


def added(bag: Bag[T], new: T) -> Bag[T]:
    """Use the result in place of `bag`, which must not hold `new` yet."""
    if isinstance(bag, set):
        bag.add(new)
        return bag
    return (*bag, new) if len(bag) < _MOST_IN_A_TUPLE else {*bag, new}


def removed(bag: Bag[T], old: T) -> Bag[T]:
    """Use the result in place of `bag`."""
    if isinstance(bag, set):
        bag.remove(old)
        return bag
    return tuple([member for member in bag if member != old])


def toggle(bags: dict[K, Bag[T]], name: K, member: T) -> None:
    """Put it into the named bag, or take it out if it is there. No empty bag is kept."""
    bag = bags.get(name, ())
    bags[name] = removed(bag, member) if member in bag else added(bag, member)
    if not bags[name]:
        del bags[name]
