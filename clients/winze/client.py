"""The typed client: one method for each row of the method table."""

import os
from base64 import b64decode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, cast

import msgspec

from winze.connection import Connection
from winze.launch import open_connection
from winze_protocol import messages as m
from winze_protocol import previews as p
from winze_protocol import review as r
from winze_protocol import testing as t
from winze_protocol.metrics import Answer
from winze_protocol.search import Matches
from winze_protocol.statements import SelfCheck, Statement

StrPath = str | os.PathLike[str]


class Query(TypedDict, total=False):
    direction: str | None
    level: str | None
    direct_only: bool
    max_depth: int | None


class Search(TypedDict, total=False):
    kinds: Sequence[str] | None
    external: bool
    offset: int
    limit: int


class Comparison(TypedDict, total=False):
    """A folder or a Git ref to compare with. With neither, the plan is a first deployment."""

    path: StrPath
    ref: str
    fail_on: r.Class | None
    data: bool
    reveal: bool


class Drafting(TypedDict, total=False):
    """As the options of `winze init`."""

    track_samples: bool
    dbt: StrPath
    sqlmesh: StrPath
    duckdb: StrPath
    tables: Sequence[str]
    into: str
    encoding: str
    delimiter: str
    sheet: str
    no_header: bool
    header_line: int
    keep_all: bool


def connect(
    socket: StrPath | None = None,
    *,
    shared: bool | None = None,
    on_progress: Callable[[m.Step], None] | None = None,
) -> "Client":
    """Connect to the shared daemon, starting it if need be.

    With `shared=False`, the default where `CI` is set, the client gets a daemon of its own.
    So it does if the one on `socket` has another umask or other groups than this process has now.
    """
    connection = open_connection(shared, None if socket is None else Path(socket))
    if on_progress:
        connection.on_progress = lambda step: on_progress(msgspec.convert(step, m.Step))
    return Client(connection)


class Client:
    """For one thread. Methods raise RpcError or ConnectionLost."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def call(self, method: str, **params: object) -> Any:
        """Any method, by name, with its result in plain values."""
        return self._connection.call(method, **params)

    def open(self, path: StrPath) -> "Model":
        opened = self.call("model.open", path=_absolute(path))
        return Model(self._connection, msgspec.convert(opened, m.Opened))

    def init(
        self, path: StrPath, files: Sequence[StrPath] = (), **options: Unpack[Drafting]
    ) -> p.Initialized:
        params: dict[str, object] = {"path": _absolute(path), "files": list(map(_absolute, files))}
        params |= options
        for project in {"dbt", "sqlmesh", "duckdb"} & options.keys():
            params[project] = _absolute(cast(StrPath, params[project]))
        return msgspec.convert(self.call("init", **params), p.Initialized)

    def format_text(self, text: str) -> str | None:
        """The text of a `.lineage` file in its one layout. None if it has a mistake of syntax."""
        return msgspec.convert(self.call("format.text", text=text), m.FormattedText).text

    def merge(self, path: str, base: str, ours: str, theirs: str, marker_size: int = 7) -> r.Merged:
        texts = {"base": base, "ours": ours, "theirs": theirs}
        result = self.call("merge", path=path, marker_size=marker_size, **texts)
        return msgspec.convert(result, r.Merged)

    def merge_files(self, path: StrPath) -> r.YamlFiles:
        return msgspec.convert(self.call("merge.files", path=_absolute(path)), r.YamlFiles)

    def selfcheck(self, dialect: str) -> SelfCheck:
        return msgspec.convert(self.call("selfcheck", dialect=dialect), SelfCheck)

    def schema(self) -> m.JsonObject:
        return msgspec.convert(self.call("schema"), m.JsonObject)

    def discover(self) -> m.JsonObject:
        return msgspec.convert(self.call("rpc.discover"), m.JsonObject)

    def status(self) -> m.Status:
        return msgspec.convert(self.call("daemon.status"), m.Status)

    def shutdown(self) -> None:
        self.call("daemon.shutdown")
        self._connection.wait_closed()


class Model:
    """An open model. Each answer reflects its files as they are when the method is called."""

    def __init__(self, connection: Connection, opened: m.Opened) -> None:
        self._connection = connection
        self.path = opened.model

    def fingerprint(self) -> str:
        return str(self._connection.call("model.open", path=self.path)["fingerprint"])

    def check(self) -> list[m.Diagnostic]:
        return msgspec.convert(self._call("model.check"), m.Checked).diagnostics

    def list(self, kind: str) -> list[m.JsonObject]:
        return msgspec.convert(self._call("model.list", kind=kind), m.Listed).items

    def get(self, selector: str) -> m.JsonObject:
        return msgspec.convert(self._call("model.get", selector=selector), m.JsonObject)

    def search(self, query: str, **options: Unpack[Search]) -> Matches:
        return msgspec.convert(self._call("model.search", query=query, **options), Matches)

    def export(self, **options: str) -> m.JsonObject:
        """The options are `format` and `namespace`."""
        return msgspec.convert(self._call("model.export", **options), m.JsonObject)

    def lineage(self, selector: str, **query: Unpack[Query]) -> m.Lineage:
        return msgspec.convert(self._call("lineage.run", selector=selector, **query), m.Lineage)

    def draw(
        self, format: str, selector: str, *, link_prefix: str | None = None, **query: Unpack[Query]
    ) -> str:
        result = self._call(
            "lineage.draw", format=format, selector=selector, link_prefix=link_prefix, **query
        )
        return msgspec.convert(result, m.Drawing).text

    def report(self, report: str, selector: str, **query: Unpack[Query]) -> bytes:
        result = self._call("report.run", report=report, selector=selector, **query)
        return b64decode(msgspec.convert(result, m.Report).base64)

    def plan(self, **comparison: Unpack[Comparison]) -> r.Plan:
        return msgspec.convert(self._call("plan", **_plan_params(comparison)), r.Plan)

    def render_plan(self, format: str, **comparison: Unpack[Comparison]) -> r.Rendered:
        result = self._call("plan.render", format=format, **_plan_params(comparison))
        return msgspec.convert(result, r.Rendered)

    def preview(
        self,
        selector: str,
        *,
        by: str | Sequence[str] | None = None,
        limit: int = 50,
        reveal: bool = False,
        offset: int = 0,
        bad_offset: int = 0,
    ) -> p.Preview:
        part = {"limit": limit, "offset": offset, "bad_offset": bad_offset}
        result = self._call("preview", selector=selector, by=by, reveal=reveal, **part)
        return msgspec.convert(result, p.Preview)

    def query(
        self,
        *metrics: str,
        by: Sequence[str] = (),
        where: str | None = None,
        order: Sequence[str] = (),
        limit: int | None = None,
        mart: str | None = None,
        sql: bool = False,
        dialect: str | None = None,
        reveal: bool = False,
    ) -> Answer:
        """Rows from the samples or, with `sql`, the SELECT for the warehouse."""
        asked = {"by": by, "where": where, "order": order, "limit": limit, "mart": mart}
        result = self._call(
            "metric.query", metrics=metrics, sql=sql, dialect=dialect, reveal=reveal, **asked
        )
        return msgspec.convert(result, Answer)

    def sql(self, selector: str, *, dialect: str | None = None) -> str:
        """An entity's or a mart's query, with its macros written out."""
        return msgspec.convert(self._call("sql", selector=selector, dialect=dialect), Statement).sql

    def test(self, *names: str, cached: bool = False) -> t.Tested:
        """Every test, if none is named."""
        return msgspec.convert(self._call("test", names=names, cached=cached), t.Tested)

    def render_tests(self, format: str, *names: str) -> r.Rendered:
        return msgspec.convert(self._call("test.render", format=format, names=names), r.Rendered)

    def render_check(self, format: str) -> r.Rendered:
        return msgspec.convert(self._call("check.render", format=format), r.Rendered)

    def format(self, *, check: bool = False) -> m.Formatted:
        return msgspec.convert(self._call("format", check=check), m.Formatted)

    def overlay(self, path: str, text: str | None) -> None:
        """Stand `text` in for the file at `path`, relative to the model. None undoes that."""
        self._call("model.overlay", path=path, text=text)

    def compile(
        self,
        out: StrPath | None = None,
        *,
        target: str | None = None,
        dialect: str | None = None,
        select: Sequence[str] | None = None,
        check: bool = False,
    ) -> m.Compiled:
        """With `check`, it gives what is out of date in `out`, and writes nothing."""
        result = self._call(
            "compile",
            out=_absolute(out),
            target=target,
            dialect=dialect,
            select=select,
            check=check,
        )
        return msgspec.convert(result, m.Compiled)

    def subscribe(
        self,
        out: StrPath | None = None,
        *,
        target: str | None = None,
        dialect: str | None = None,
        select: Sequence[str] | None = None,
    ) -> m.Changed:
        """Return the present state, and keep `out` current. `next_change` gives later states."""
        result = self._call(
            "model.subscribe", out=_absolute(out), target=target, dialect=dialect, select=select
        )
        return msgspec.convert(result, m.Changed)

    def next_change(self, timeout: float | None = None) -> m.Changed:
        """Raises TimeoutError."""
        message = self._connection.notification(
            lambda n: n["method"] == "model.changed" and n["params"]["model"] == self.path, timeout
        )
        return msgspec.convert(message["params"], m.Changed)

    def close(self) -> None:
        self._call("model.close")

    def _call(self, method: str, **params: object) -> object:
        return self._connection.call(method, model=self.path, **params)


def _plan_params(comparison: Comparison) -> dict[str, object]:
    named = {"path": _absolute(comparison.get("path")), "ref": comparison.get("ref")}
    base = {key: value for key, value in named.items() if value is not None}
    options = {key: value for key, value in comparison.items() if key not in named}
    return {"base": base or None, **options}


def _absolute(path: StrPath | None) -> str | None:
    """The daemon's current folder is not ours."""
    if path == "":  # For the daemon to refuse: `Path` would take it for the current folder.
        return ""
    return None if path is None else str(Path(path).absolute())
