"""Rewrites the groups of a regex, for the databases that are particular about them."""

import re
from collections.abc import Callable
from itertools import count

# An escape and a class are matched only so that a bracket in them is passed over.
_OPENER = re.compile(r"\\.|\[\^?(?:\\.|[^\]])*\]|(?P<opener>\((?:\?:)?)(?!\?)", re.DOTALL)
CAPTURING, PLAIN = "(", "(?:"


def only_group(regex: str, number: int) -> str:
    """With that group as the only one that captures."""
    numbers = count(1)
    return _reopened(regex, lambda old: old if old == PLAIN or next(numbers) == number else PLAIN)


def all_capturing(regex: str) -> str:
    return _reopened(regex, lambda _: CAPTURING)


def among_all(regex: str, number: int) -> int:
    """The number that a group has in `all_capturing` of the regex."""
    openers = filter(None, (found["opener"] for found in _OPENER.finditer(regex)))
    return [place for place, old in enumerate(openers, 1) if old == CAPTURING][number - 1]


def first_only(regex: str) -> str:
    """Matches at most once. What comes before the match is a group of its own, the first."""
    return rf"\A((?s:.*?))(?:{regex})"


def _reopened(regex: str, opener: Callable[[str], str]) -> str:
    return _OPENER.sub(lambda found: opener(found[0]) if found["opener"] else found[0], regex)
