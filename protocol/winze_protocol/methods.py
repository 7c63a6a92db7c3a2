"""The method table. Dispatch, validation and `rpc.discover` all read it."""

from types import NoneType
from typing import Any

from msgspec import Struct

from winze_protocol import editing as e
from winze_protocol import messages as m
from winze_protocol import metrics as q
from winze_protocol import previews as p
from winze_protocol import review as r
from winze_protocol import search as s
from winze_protocol import statements as st
from winze_protocol import testing as t


class Method(Struct, frozen=True):
    name: str
    params: type[m.Params]
    result: Any
    summary: str


METHODS = {
    method.name: method
    for method in (
        Method("model.open", m.OpenParams, m.Opened, "Load the model in a folder."),
        Method("model.close", m.ModelParams, NoneType, "Let go of a model."),
        Method("model.check", m.CheckParams, m.Checked, "Every diagnostic."),
        Method("model.list", m.ListParams, m.Listed, "The objects of one kind."),
        Method("model.find", m.FindParams, m.Found, "Selectors of one kind, by their words."),
        Method("model.search", s.SearchParams, s.Matches, "Anything with a name, the best first."),
        Method("model.get", m.GetParams, m.JsonObject, "One object, and where it is declared."),
        Method("model.export", m.ExportParams, m.JsonObject, "The whole model."),
        Method("model.subscribe", m.CompileParams, m.Changed, "Hear of each change on disk."),
        Method("model.overlay", m.OverlayParams, NoneType, "Set or drop an unsaved buffer."),
        Method("compile", m.WriteParams, m.Compiled, "Return a target's files, or write them."),
        Method("lineage.run", m.LineageParams, m.Lineage, "Where an object comes from and goes."),
        Method("lineage.draw", m.DrawParams, m.Drawing, "Lineage as a tree, Mermaid, DOT or SVG."),
        Method("report.run", m.ReportParams, m.Report, "Lineage as a file to hand on."),
        Method("plan", r.PlanParams, r.Plan, "What changes from a base, and what that moves."),
        Method("plan.render", r.RenderPlanParams, r.Rendered, "A plan, for people or for CI."),
        Method("check.render", r.RenderCheckParams, r.Rendered, "Every diagnostic, for CI."),
        Method("merge", r.MergeParams, r.Merged, "Merge three versions of a file by name."),
        Method("merge.files", r.RepositoryParams, r.YamlFiles, "Which YAML files are specs."),
        Method("preview", p.PreviewParams, p.Preview, "The rows that the samples give."),
        Method("metric.query", q.QueryParams, q.Answer, "Metrics by dimensions, as rows or SQL."),
        Method("sql", st.StatementParams, st.Statement, "An entity's or mart's query, to run."),
        Method("selfcheck", st.SelfCheckParams, st.SelfCheck, "A query that tests a database."),
        Method("test", t.TestParams, t.Tested, "Run the model's tests."),
        Method("test.render", t.RenderTestParams, r.Rendered, "Their results, for CI."),
        Method("init", p.InitParams, p.Initialized, "Write a new model."),
        Method("format", m.FormatParams, m.Formatted, "Format the model's .lineage files."),
        Method("format.text", m.FormatTextParams, m.FormattedText, "Format one .lineage text."),
        Method("model.sql", e.SqlParams, e.Sql, "The files of one entity, step or mart."),
        Method("mapping.put", e.PutParams, e.Saved, "Add or replace a declared mapping."),
        Method("mapping.delete", e.DeleteParams, e.Saved, "Remove a declared mapping."),
        Method("editor.inspect", e.PositionParams, e.Inspected, "What is at a position."),
        Method("editor.hover", e.PositionParams, e.Hover | None, "What to show about it."),
        Method("editor.definition", e.PositionParams, m.Span | None, "Where it is declared."),
        Method("editor.references", e.PositionParams, e.References, "Where it is named."),
        Method("editor.complete", e.PositionParams, e.Completion, "What may be typed there."),
        Method("editor.rename", e.RenameParams, e.Renaming, "The edits that rename it."),
        Method("editor.fixes", e.LinesParams, e.Fixes, "Edits that mend diagnostics."),
        Method("editor.symbols", e.SymbolsParams, e.Symbols, "What a file or the model declares."),
        Method("schema", m.Params, m.JsonObject, "The JSON Schema of model documents."),
        Method("daemon.status", m.Params, m.Status, "The process and its open models."),
        Method("daemon.shutdown", m.Params, m.Status, "Stop the daemon."),
        Method("rpc.discover", m.Params, m.JsonObject, "These methods, as an OpenRPC document."),
    )
}

# What the daemon sends unasked.
NOTIFICATIONS: dict[str, type[Struct]] = {"model.changed": m.Changed, "$/progress": m.Progress}
