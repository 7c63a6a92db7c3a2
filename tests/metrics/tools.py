"""The real MetricFlow and the real Cube, asked about the marts that a dbt runner has built."""

import json
import os
import re
import subprocess
from datetime import datetime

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
        self.metrics = {metric.name: metric for metric in configuration.semantic_manifest.metrics}
        self.semantic_models = {m.name: m for m in configuration.semantic_manifest.semantic_models}

    def ask(self, metrics, by=(), where=(), **options):
        from metricflow.engine.metricflow_engine import MetricFlowQueryRequest

        request = MetricFlowQueryRequest.create(
            metric_names=metrics, group_by_names=by, where_constraints=where, **options
        )
        table = self._engine.query(request).result_df
        places = [table.column_names.index(name) for name in (*by, *metrics)]
        return plain([row[place] for place in places] for row in table.rows)


def ask_cube(files, queries):
    """Cube's metadata as `cubes`, and as `sql` its statement and parameters for each query."""
    environment = os.environ | {
        "CUBEJS_TESSERACT_SQL_PLANNER": "false",
        "CUBEJS_TELEMETRY": "false",
    }
    request = json.dumps({"files": files, "queries": queries})
    script = ROOT / "tests" / "cube" / "ask.js"
    printed = subprocess.check_output(["node", script], input=request.encode(), env=environment)
    return json.loads(printed.splitlines()[-1])


def cube_rows(warehouse, statement):
    sql, parameters = statement
    for number, value in enumerate(parameters, 1):
        sql = re.sub(rf"\${number}\b", warehouse.literal(value), sql)
    return plain(warehouse.rows(sql))
