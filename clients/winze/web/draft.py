"""A mapping as it stands in the form, right or wrong."""

from itertools import zip_longest
from typing import Self

from msgspec import Struct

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
            inputs=[(i["source"], i.get("alias", "")) for i in mapping.get("inputs", ())],
            properties=list(mapping.get("properties", {}).items()),
            **{field: mapping.get(field, "") for field in _TEXTS},
        )

    @classmethod
    def of_form(cls, form: Form) -> Self:
        def pairs(left: str, right: str) -> list[Pair]:
            rows = zip_longest(form.getlist(left), form.getlist(right), fillvalue="")
            return [(one, _as_typed(other)) for one, other in rows if one or other]

        return cls(
            inputs=pairs("source", "alias"),
            properties=pairs("key", "value"),
            **{field: _as_typed(form.get(field, "")) for field in _TEXTS},
        )

    def errors(self) -> list[Json]:
        """The mistakes that the daemon cannot see, or would put beside another field."""
        keys, found = [key for key, _ in self.properties], []
        if not self.name.strip():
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


_TEXTS = ("name", "target", "expression", "filter", "notes")


def _as_typed(text: str) -> str:
    """A browser sends each line end as CR LF."""
    return text.replace("\r\n", "\n")
