"""The real MetricFlow and the real Cube, asked about the marts that a dbt runner has built."""

import json
import os
import re
import subprocess
from datetime import datetime
from types import SimpleNamespace

from tests.support import ROOT


def plain(rows):
    """Both give a period as its first midnight."""
    return [tuple(v.date() if isinstance(v, datetime) else v for v in row) for row in rows]


class MetricFlow:
    """What `mf query` runs, without starting dbt again for each question."""

    def __init__(self, runner):
        from dbt_metricflow.cli.cli_configuration import CLIConfiguration

        configuration = CLIConfiguration()
        configuration.setup(runner.folder, runner.project, configure_file_logging=False)
        self._engine = configuration.mf
        self._describe(configuration.semantic_manifest)

    def _describe(self, manifest):
        self.metrics = {metric.name: metric for metric in manifest.metrics}
        self.semantic_models = {m.name: m for m in manifest.semantic_models}

    def ask(self, metrics, by=(), where=(), **options):
        from metricflow.engine.metricflow_engine import MetricFlowQueryRequest

        request = MetricFlowQueryRequest.create(
            metric_names=metrics, group_by_names=by, where_constraints=where, **options
        )
        return plain(self._rows(request, [*by, *metrics]))

    def _rows(self, request, columns):
        table = self._engine.query(request).result_df
        return [[row[table.column_names.index(name)] for name in columns] for row in table.rows]


class MetricFlowWithoutAdapter(MetricFlow):
    """Writes its SQL for a database, and runs it there, from a project that dbt has only parsed."""

    def __init__(self, semantic_manifest, database):
        from dbt_metricflow.cli.dbt_connectors.adapter_backed_client import SupportedAdapterTypes
        from metricflow.engine.metricflow_engine import MetricFlowEngine
        from metricflow_semantics.model import dbt_manifest_parser, semantic_manifest_lookup

        adapter = SupportedAdapterTypes(database.name)
        client = SimpleNamespace(
            sql_engine_type=adapter.sql_engine_type, sql_plan_renderer=adapter.sql_plan_renderer
        )
        manifest = dbt_manifest_parser.parse_manifest_from_dbt_generated_manifest(semantic_manifest)
        lookup = semantic_manifest_lookup.SemanticManifestLookup(manifest)
        self._engine, self._database = MetricFlowEngine(lookup, client), database
        self._describe(manifest)

    def _rows(self, request, columns):
        sql = self._engine.explain(request).sql_statement.sql
        return self._database.query(f"SELECT {', '.join(columns)} FROM (\n{sql}\n) AS answer")


def ask_cube(files, queries, dialect="postgres"):
    """Cube's metadata as `cubes`, and as `sql` its statement and parameters for each query."""
    environment = os.environ | {
        "CUBEJS_TESSERACT_SQL_PLANNER": "false",
        "CUBEJS_TELEMETRY": "false",
    }
    request = json.dumps({"files": files, "queries": queries, "dialect": dialect})
    script = ROOT / "tests" / "cube" / "ask.js"
    printed = subprocess.check_output(["node", script], input=request.encode(), env=environment)
    return json.loads(printed.splitlines()[-1])


def cube_rows(warehouse, statement):
    sql, parameters = statement
    literals = [warehouse.literal(value) for value in parameters]
    if warehouse.dialect in ("duckdb", "postgres"):
        sql = re.sub(r"\$([0-9]+)\b(?![$])", lambda found: literals[int(found[1]) - 1], sql)
    else:
        sql = re.sub(r"'[^']*'|[?]", lambda found: found[0].strip("?") or literals.pop(0), sql)
    return plain(warehouse.rows(sql))
