"""Parameters and results, as they travel. Docstrings here appear in `rpc.discover`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

JsonObject = dict[str, Any]


class Params(Struct, frozen=True, forbid_unknown_fields=True):
    """No parameters."""


class OpenParams(Params, frozen=True):
    """Without `load`, that is left to the first question, and there is no fingerprint."""

    path: str
    load: bool = True


class ModelParams(Params, frozen=True, kw_only=True):
    """`model` defaults to the last one that this connection opened."""

    model: str | None = None


class ListParams(ModelParams, frozen=True):
    kind: str


class FindParams(ListParams, frozen=True):
    """A match holds every word of `query`, in any case."""

    query: str = ""
    limit: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None


class GetParams(ModelParams, frozen=True):
    selector: str


class ExportParams(ModelParams, frozen=True):
    """`namespace` is that of OpenLineage's datasets."""

    format: Literal["winze", "openlineage"] = "winze"
    namespace: str | None = None


class OverlayParams(ModelParams, frozen=True):
    path: str
    text: str | None


class CheckParams(ModelParams, frozen=True):
    target: str | None = None
    dialect: str | None = None


class CompileParams(CheckParams, frozen=True):
    select: list[str] | str | None = None
    out: str | None = None


class WriteParams(CompileParams, frozen=True):
    # Say what is out of date in `out`, and write nothing.
    check: bool = False


class LineageParams(ModelParams, frozen=True):
    selector: str
    direction: str | None = None
    level: str | None = None
    max_depth: int | None = None
    direct_only: bool = False


class DrawParams(LineageParams, frozen=True, kw_only=True):
    format: str
    link_prefix: str | None = None


class ReportParams(LineageParams, frozen=True, kw_only=True):
    report: str


class FormatParams(ModelParams, frozen=True):
    check: bool = False


class FormatTextParams(Params, frozen=True):
    text: str


class Opened(Struct, frozen=True):
    model: str
    fingerprint: str | None


class Span(Struct, frozen=True):
    """Counted from 1, in code points. The end is the first position after the text."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class Related(Span, frozen=True):
    """Another place that a diagnostic concerns."""

    message: str


class Diagnostic(Span, frozen=True):
    """A mistake and its fix. Positions count from 1; `source_line` is the text of `line`."""

    code: str
    severity: Literal["error", "warning"]
    message: str
    help: str
    related: list[Related]
    source_line: str


class Checked(Struct, frozen=True):
    diagnostics: list[Diagnostic]


class Listed(Struct, frozen=True, omit_defaults=True):
    """While the model has `errors`, something may be missing."""

    items: list[JsonObject]
    errors: list[Diagnostic] = []


class Found(Struct, frozen=True):
    selectors: list[str]


class Artifact(Struct, frozen=True):
    path: str
    content: str


class Compiled(Struct, frozen=True, omit_defaults=True):
    """Has `artifacts` when the request had no `out`, and otherwise the other three."""

    artifacts: list[Artifact] | None = None
    written: list[str] | None = None
    removed: list[str] | None = None
    unchanged: int | None = None


class LineageRow(Struct, frozen=True, omit_defaults=True):
    """`via` lists the objects one step nearer the root, and `paths` what is read inside JSON.

    No value flows between the root and an `indirect` object. `through` says what a step is instead.
    """

    direction: Literal["upstream", "downstream"]
    depth: int
    object: str
    mapping: str
    via: list[str]
    paths: list[str] = []
    indirect: bool = False
    through: list[str] = []


class Lineage(Struct, frozen=True, omit_defaults=True):
    """`truncated` says that `max_depth` hid something. With `errors`, rows may be missing.

    `coarse` says of each table on the way that depends on whole tables why it does.
    """

    root: str
    direction: Literal["upstream", "downstream", "both"]
    level: Literal["table", "column"]
    rows: list[LineageRow]
    truncated: bool
    version: int
    errors: list[Diagnostic] = []
    coarse: dict[str, str] = {}


class Drawing(Struct, frozen=True, omit_defaults=True):
    text: str
    errors: list[Diagnostic] = []


class Report(Struct, frozen=True, omit_defaults=True):
    media_type: str
    base64: str
    errors: list[Diagnostic] = []


class Formatted(Struct, frozen=True):
    """`skipped` files were left alone for their mistakes, which are in `diagnostics`."""

    changed: list[str]
    skipped: list[str]
    diagnostics: list[Diagnostic]


class FormattedText(Struct, frozen=True):
    """Null if the text has a mistake of syntax."""

    text: str | None


class Conflict(Struct, frozen=True):
    """Something in the output folder that `compile` may not replace or remove."""

    path: str
    message: str


class Error(Struct, frozen=True, omit_defaults=True):
    code: int
    message: str
    data: JsonObject | None = None


class Changed(Struct, frozen=True):
    """`error` is what `compile` would have answered, if files could not be read or written."""

    model: str
    fingerprint: str
    diagnostics: list[Diagnostic]
    written: list[str]
    removed: list[str]
    error: Error | None


class Step(Struct, frozen=True):
    message: str
    done: int
    total: int


class Progress(Struct, frozen=True):
    """`token` is the id of the request at work."""

    token: int | float | str | None
    value: Step


class Status(Struct, frozen=True):
    pid: int
    version: str
    models: list[str]
    rights: str
