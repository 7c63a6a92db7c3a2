"""What may be typed in a `.lineage` file."""

from collections.abc import Iterable

from winze_engine.diagnostics import Invalid
from winze_engine.editing.completion.choices import Choice, choices_of
from winze_engine.editing.texts import lineage_name
from winze_engine.incremental.index import Index
from winze_engine.model.externals import libraries, owner_of
from winze_engine.model.tables import known_table, schemas, table_names
from winze_engine.model.values.types import PLAIN_TYPES
from winze_engine.syntax.lineage.parser import tokens_of
from winze_selectors import Ref

_NEXT_KEYWORDS = {
    None: ("target", "library", "model"),
    "library": ("target",),
    "model": ("target",),
    "target": ("schema",),
    "schema": ("table",),
    "table": ("column", "as"),
    "column": ("as",),
}
_OF_SOURCES_ONLY = ("library", "model", "as")
_STATEMENTS = {
    None: ("target", "mapping"),
    "target": ("schema",),
    "schema": ("table",),
    "table": ("column",),
    "mapping": ("target", "source", "expression", "filter", "notes", "property"),
}


def lineage_choices(index: Index, before: str) -> list[Choice]:
    """`before` is the file up to the start of the word being typed."""
    blocks: list[str] = []
    statement: list[str] = []
    for token in tokens_of(before):
        if token == "{":
            blocks.append(statement[-2] if len(statement) > 1 else "")
        elif token == "}":
            blocks = blocks[:-1]
        statement = [] if token in "{}\n" else [*statement, token]
    block = blocks[-1] if blocks else None
    if not statement:
        return list(choices_of("keyword", _STATEMENTS.get(block, ())))
    if block == "table" and len(statement) == 2:
        return list(choices_of("type", PLAIN_TYPES))
    if block != "mapping" or statement[0] not in ("target", "source"):
        return []
    words = [word.strip('"') for word in statement[1:]]
    parts = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 == 0:
        keywords = _NEXT_KEYWORDS.get(words[-2] if words else None, ())
        unfit = () if statement[0] == "source" else _OF_SOURCES_ONLY
        return list(choices_of("keyword", (word for word in keywords if word not in unfit)))
    return [Choice(name, words[-1], lineage_name(name)) for name in _parts(index, words[-1], parts)]


def _parts(index: Index, wanted: str, parts: dict[str, str]) -> Iterable[str]:
    if wanted in ("library", "model"):
        return libraries(index) if wanted == "library" else index.link_names("sibling")
    target, schema, table = (parts.get(key, "") for key in ("target", "schema", "table"))
    try:
        owner = owner_of(index, Ref("", "", "", None, parts.get("library"), parts.get("model")))
    except Invalid:
        owner = None
    if owner is None:
        return ()
    if wanted == "target":
        return dict.fromkeys(name for name, _ in schemas(owner))
    if wanted == "schema":
        return dict.fromkeys(name for within, name in schemas(owner) if within == target)
    if wanted == "table":
        return table_names(owner, target, schema)
    found = known_table(owner, Ref(target, schema, table)) if wanted == "column" else None
    return found.columns if found else ()
