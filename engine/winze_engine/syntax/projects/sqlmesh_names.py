"""A SQLMesh model or table, by its name."""

import re
from collections.abc import Sequence
from typing import Any

from winze_engine.syntax.projects.nodes import Node, Stored
from winze_selectors import Ref

_DOTTED = re.compile(r"""\b(\w++)[\\"`\]]*+\.[\\"`\[]*+(?=(\w+))""")


def ids_in(text: str) -> tuple[str, ...]:
    """Each pair of names with a dot between them, which may be a schema and a table."""
    return tuple(sorted({".".join(pair) for pair in _DOTTED.findall(text.casefold())}))


def stored_as(parts: Sequence[str]) -> Stored:
    *before, table = parts
    return Stored.of(before[-2] if before[1:] else None, before[-1] if before else "default", table)


def id_of(parts: Sequence[str]) -> str:
    stored = stored_as(parts)
    return f"{stored.schema}.{stored.table}"


def node_named(parts: Sequence[str], file: str, **more: Any) -> Node:
    stored = stored_as(parts)
    ref = Ref("sqlmesh", stored.schema, stored.table)
    return Node(id=id_of(parts), ref=ref, name=stored.table, file=file, stored=stored, **more)
