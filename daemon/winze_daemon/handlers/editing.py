"""The methods that editors and forms call."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from winze_daemon.handlers.registry import handles
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_daemon.workspace.declaring import save
from winze_engine import BadRequest, Editor, Engine
from winze_protocol import editing as e
from winze_protocol.messages import Artifact, Span

T = TypeVar("T")


def _wire(value: object, shape: type[T]) -> T:
    return msgspec.convert(msgspec.to_builtins(value), shape)


def _at(session: Session, at: e.PositionParams, ask: Callable[[Editor, Any], object]) -> Job:
    if min(at.line, at.column) < 1:
        raise BadRequest("lines and columns count from 1")
    position = at.path, at.line, at.column
    return session.view(at).ask(lambda engine: ask(engine.editor(), position))


@handles("editor.inspect")
def inspect(session: Session, params: e.PositionParams) -> Job:
    return _at(session, params, lambda editor, at: _wire(editor.inspect(*at), e.Inspected))


@handles("editor.hover")
def hover(session: Session, params: e.PositionParams) -> Job:
    def ask(editor: Editor, at: Any) -> e.Hover | None:
        found = editor.hover(*at)
        return e.Hover(found[0], _wire(found[1], Span)) if found else None

    return _at(session, params, ask)


@handles("editor.definition")
def definition(session: Session, params: e.PositionParams) -> Job:
    def ask(editor: Editor, at: Any) -> Span | None:
        found = editor.definition(*at)
        return _wire(found, Span) if found else None

    return _at(session, params, ask)


@handles("editor.references")
def references(session: Session, params: e.PositionParams) -> Job:
    def ask(editor: Editor, at: Any) -> e.References:
        found = ((msgspec.structs.asdict(span), is_own) for span, is_own in editor.references(*at))
        return e.References([e.Reference(**span, declares=is_own) for span, is_own in found])

    return _at(session, params, ask)


@handles("editor.complete")
def complete(session: Session, params: e.PositionParams) -> Job:
    def ask(editor: Editor, at: Any) -> e.Completion:
        choices, span, is_truncated = editor.complete(*at)
        return e.Completion(_wire(choices, list[e.Choice]), _wire(span, Span), is_truncated)

    return _at(session, params, ask)


@handles("editor.rename")
def rename(session: Session, params: e.RenameParams) -> Job:
    def ask(editor: Editor, at: Any) -> e.Renaming:
        symbol, name, span = editor.renamable(*at)
        edits = [] if params.new_name is None else editor.rename(symbol, params.new_name)
        return e.Renaming(name, _wire(span, Span), _wire(edits, list[e.Edit]))

    return _at(session, params, ask)


@handles("editor.fixes")
def fixes(session: Session, params: e.LinesParams) -> Job:
    def ask(engine: Engine) -> e.Fixes:
        found = engine.editor().fixes(params.path, params.line, params.end_line)
        return e.Fixes(_wire(found, list[e.Fix]))

    return session.view(params).ask(ask)


@handles("editor.symbols")
def symbols(session: Session, params: e.SymbolsParams) -> Job:
    def ask(engine: Engine) -> e.Symbols:
        return e.Symbols(_wire(engine.editor().symbols(params.path, params.query), list[e.Symbol]))

    return session.view(params).ask(ask)


@handles("model.sql")
def sql(session: Session, params: e.SqlParams) -> Job:
    def ask(engine: Engine) -> e.Sql:
        files = engine.sql(params.selector, params.target, params.dialect)
        return e.Sql([Artifact(*file) for file in files.items()])

    return session.view(params).ask(ask)


@handles("mapping.put")
def put_mapping(session: Session, params: e.PutParams) -> Job:
    def change(editor: Editor) -> dict[str, bytes]:
        return editor.put_mapping(msgspec.to_builtins(params.mapping), params.replaces)

    view = session.view(params)
    return view.change(lambda workspace: save(workspace, params.base_fingerprint, change))


@handles("mapping.delete")
def delete_mapping(session: Session, params: e.DeleteParams) -> Job:
    def change(editor: Editor) -> dict[str, bytes]:
        return editor.delete_mapping(params.name)

    view = session.view(params)
    return view.change(lambda workspace: save(workspace, params.base_fingerprint, change))
