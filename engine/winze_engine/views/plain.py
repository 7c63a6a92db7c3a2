"""A description as JSON holds it. Absent things have no key."""

from typing import Any

import msgspec

Plain = dict[str, Any]


def present(**values: Any) -> Plain:
    return {key: value for key, value in values.items() if value not in (None, [], {})}


def as_plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def as_text(value: object) -> str | None:
    return None if value is None else str(value)
