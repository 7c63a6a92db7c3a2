"""A mapping as it stands in the form, right or wrong."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Self

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException

from winze.connection import Json
from winze.web.gate import Form

Pair = tuple[str, str]


class Draft(Struct, frozen=True):
    name: str = ""
    target: str = ""
    # Each source with its alias, in order.
    inputs: list[Pair] = []
    expression: str = ""
    filter: str = ""
    notes: str = ""
    properties: list[Pair] = []

    @classmethod
    def of_mapping(cls, mapping: Json) -> Self:
        return cls(
            name=mapping["name"],
            target=mapping.get("target", ""),
            inputs=[(i["source"], i.get("alias", "")) for i in mapping.get("inputs", ())],
            properties=sorted(mapping.get("properties", {}).items()),
            **{field: mapping.get(field, "") for field in _TEXTS},
        )

    @classmethod
    def of_form(cls, form: Form, original: Self, tidy: Callable[[str], str]) -> Self:
        """`tidy` is given every name and selector."""

        def rows(left: str, right: str) -> list[Pair]:
            both = zip_longest(form.getlist(left), form.getlist(right), fillvalue="")
            return [(tidy(one), other) for one, other in both if (one + other).strip()]

        values = dict(original.properties)
        properties = [
            (key, _as_typed(text, values.get(key, ""))) for key, text in rows("key", "value")
        ]
        return cls(
            name=tidy(form.get("name", "")),
            target=tidy(form.get("target", "")),
            inputs=[(source, tidy(alias)) for source, alias in rows("source", "alias")],
            properties=sorted(properties),
            **{field: _as_typed(form.get(field, ""), getattr(original, field)) for field in _TEXTS},
        )

    @classmethod
    def original_of(cls, form: Form) -> Self:
        """The mapping as it was when the form was opened. That of a new one has no name."""
        try:
            return msgspec.json.decode(form.get("original", "{}"), type=cls)
        except msgspec.DecodeError:
            raise HTTPException(400, "this form is damaged, so open it again") from None

    def as_original(self) -> str:
        return msgspec.json.encode(self).decode()

    def names(self) -> set[str]:
        of_inputs = [name for pair in self.inputs for name in pair]
        return {self.name, self.target, *of_inputs, *dict(self.properties)}

    def errors(self) -> list[Json]:
        """The mistakes that the daemon cannot see, or would put in a file's words."""
        keys, found = [key for key, _ in self.properties], []
        if not self.name:
            found.append(("name", "the name is blank", "write one"))
        if "" in keys:
            found.append(("properties", "a value has no key", "write one, or remove the row"))
        elif len(set(keys)) < len(keys):
            found.append(("properties", "a key is used twice", "rename one"))
        return [{"field": field, "message": text, "help": help} for field, text, help in found]

    def as_mapping(self) -> Json:
        return {
            "name": self.name,
            "target": self.target,
            "inputs": [{"source": source, "alias": alias or None} for source, alias in self.inputs],
            "expression": self.expression or None,
            "filter": self.filter or None,
            "notes": self.notes or None,
            "properties": dict(self.properties),
        }

    def differences(self, other: "Draft") -> set[str]:
        return {f for f in self.__struct_fields__ if getattr(self, f) != getattr(other, f)}


_TEXTS = ("expression", "filter", "notes")


def _as_typed(sent: str, original: str) -> str:
    """A browser changes line ends and NULs, even in a text that nobody touched."""
    typed, shown = (re.sub(r"\r\n?", "\n", text) for text in (sent, original))
    return original if typed == shown.replace("\0", "\ufffd") else typed
