"""Something that may be typed at a cursor."""

from collections.abc import Iterable, Iterator

from msgspec import Struct


class Choice(Struct, frozen=True):
    label: str
    # `key`, `keyword`, `value`, `type`, `transform`, `field`, or a kind of object.
    kind: str
    text: str
    detail: str = ""


def choices_of(kind: str, labels: Iterable[str]) -> Iterator[Choice]:
    return (Choice(label, kind, label) for label in labels)
