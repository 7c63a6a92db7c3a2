"""What editors and forms send and get. Positions count from 1, in code points."""

from msgspec import Struct

from winze_protocol.messages import Artifact, ModelParams, Span


class PositionParams(ModelParams, frozen=True):
    path: str
    line: int
    column: int


class RenameParams(PositionParams, frozen=True):
    """Without `new_name`, it only says what would be renamed."""

    new_name: str | None = None


class LinesParams(ModelParams, frozen=True):
    path: str
    line: int
    end_line: int


class SymbolsParams(ModelParams, frozen=True):
    path: str | None = None
    query: str = ""


class SqlParams(ModelParams, frozen=True):
    selector: str
    target: str | None = None
    dialect: str | None = None


class Inspected(Struct, frozen=True):
    """`built` is a selector for `model.sql`, and `lineage` one for `lineage.run`."""

    symbol: str | None = None
    span: Span | None = None
    built: str | None = None
    lineage: str | None = None


class Hover(Struct, frozen=True):
    markdown: str
    span: Span


class Reference(Span, frozen=True):
    declares: bool


class References(Struct, frozen=True):
    references: list[Reference]


class Symbol(Struct, frozen=True):
    name: str
    kind: str
    span: Span
    container: str | None = None


class Symbols(Struct, frozen=True):
    symbols: list[Symbol]


class Choice(Struct, frozen=True):
    label: str
    kind: str
    text: str
    detail: str


class Completion(Struct, frozen=True):
    """A choice's `text` replaces `span`."""

    choices: list[Choice]
    span: Span
    truncated: bool


class Edit(Struct, frozen=True):
    span: Span
    text: str


class Fix(Struct, frozen=True):
    title: str
    code: str
    edits: list[Edit]


class Fixes(Struct, frozen=True):
    fixes: list[Fix]


class Renaming(Struct, frozen=True):
    name: str
    span: Span
    edits: list[Edit]


class Sql(Struct, frozen=True):
    artifacts: list[Artifact]


class MappingInput(Struct, frozen=True):
    source: str
    alias: str | None = None


class DeclaredMapping(Struct, frozen=True):
    """As `model.get` gives it. The target and the sources are selectors."""

    name: str
    target: str
    inputs: list[MappingInput]
    expression: str | None = None
    filter: str | None = None
    notes: str | None = None
    properties: dict[str, str] = {}


class PutParams(ModelParams, frozen=True):
    """It replaces the mapping of its own name, or the one named in `replaces`."""

    mapping: DeclaredMapping
    base_fingerprint: str
    replaces: str | None = None


class DeleteParams(ModelParams, frozen=True):
    name: str
    base_fingerprint: str


class Saved(Struct, frozen=True):
    fingerprint: str
    path: str
