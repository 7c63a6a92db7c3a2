"""A description as JSON holds it. Absent things have no key."""

from typing import Any

Plain = dict[str, Any]


def present(**values: Any) -> Plain:
    return {key: value for key, value in values.items() if value not in (None, [], {})}
