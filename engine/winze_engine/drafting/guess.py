"""How a draft reads one column."""

from msgspec import Struct

from winze_engine.model.values.types import STRING, Type


class Guess(Struct, frozen=True):
    type: Type = STRING
    # What it needs other than the cast for its type, each as YAML.
    transform: tuple[str, ...] = ()
    # Texts that stand for NULL.
    nulls: tuple[str, ...] = ()
    question: str | None = None
    # The one that its texts name.
    currency: str | None = None
    is_zoned: bool = False
    # Two of the texts are one value, so distinct texts do not make a key.
    merges: bool = False
    # The most that any value has, before its point and after it.
    digits: int = 0
    decimals: int = 0
    # No row has a value, or each has 0 or 1, or `y` or `n`.
    is_empty: bool = False
    is_binary: bool = False
    # It may be a number, although it is left as text.
    may_be_a_number: bool = False
