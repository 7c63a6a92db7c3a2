"""The real SQLMesh and dbt, building compiled models in a warehouse that a test can read."""

import json
import logging
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from tests.support import compiled

os.environ |= {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
    "MAX_FORK_WORKERS": "1",
}


_STATEMENT = "Executing SQL"


class Stopped(Exception):
    """A run failed. The text is all that the tool reported."""


def sqlmesh_context(project):
    from sqlglot import generator
    from sqlmesh import Context

    # If winze used sqlglot in this process first, that has not seen SQLMesh's additions to it.
    generator._DISPATCH_CACHE.clear()
    return Context(paths=project)


def tables_in(query, model):
    from sqlmesh.core.dialect import find_tables

    return find_tables(query, model.default_catalog, model.dialect)


class Runner:
    # The dbt profile that the project names.
    profile = "winze"

    def __init__(self, warehouse, folder):
        self.warehouse = warehouse
        self.folder = folder
        self.project = folder / self.target

    def compile(self, files):
        for generated in ("audits", "macros", "materializations", "models", "steps", "tests"):
            shutil.rmtree(self.project / generated, ignore_errors=True)
        for path, content in compiled(files, self.target, self.warehouse.dialect).items():
            (self.project / path).parent.mkdir(parents=True, exist_ok=True)
            (self.project / path).write_text(content, encoding="utf-8")


class SQLMesh(Runner):
    target = "sqlmesh"

    def __init__(self, warehouse, folder):
        super().__init__(warehouse, folder)
        self.today = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)
        self._context = None
        self._settings = []

    def configure(self, setting):
        """A line for config.yaml."""
        self._settings.append(f"{setting}\n")

    def compile(self, files):
        super().compile(files)
        with (self.project / "config.yaml").open("a") as config:
            config.writelines(self._settings)

    def deploy(self, files, **options):
        """`sqlmesh plan`, applied."""
        self.compile(files)
        self.plan(**options)

    def plan(self, **options):
        self._context = None
        self.today += timedelta(seconds=2)
        options |= {"auto_apply": True, "no_prompts": True, "execution_time": self.today}
        self._call(lambda context: context.plan(**options))

    def run(self, days_later=1, **options):
        """`sqlmesh run`."""
        self.today += timedelta(days=days_later, seconds=2)
        when = {"execution_time": self.today, "end": self.today, "skip_janitor": True}
        self._call(lambda context: context.run(**when, **options))

    def develop(self, files):
        self.deploy(files, environment="dev", include_unmodified=True)

    def clean_up(self):
        """The janitor, as it would be a week later."""
        self._call(lambda context: context.invalidate_environment("dev"))
        self._call(lambda context: context.run_janitor(ignore_ttl=True))

    def context(self):
        if self._context is None:
            with patch.dict(os.environ, self._gateway()):
                self._context = sqlmesh_context(self.project)
        return self._context

    def format(self):
        """In its own process: it fails in one that used sqlglot before importing SQLMesh."""
        command = [sys.executable, "-c", "from sqlmesh.cli.main import cli; cli()", "format"]
        subprocess.run(command, cwd=self.project, env=os.environ | self._gateway(), check=True)

    def _gateway(self):
        state = {"type": "duckdb", "database": f"{self.folder}/state.duckdb"}
        gateway = {"CONNECTION": self.warehouse.sqlmesh_connection(), "STATE_CONNECTION": state}
        return {
            f"SQLMESH__GATEWAYS__TEST__{part}__{key.upper()}": str(value)
            for part, settings in gateway.items()
            for key, value in settings.items()
        }

    def _call(self, action):
        from sqlmesh.utils.errors import PlanError

        reported = []
        handler = logging.Handler()
        handler.emit = lambda record: reported.append(handler.format(record))
        logger = logging.getLogger("sqlmesh")
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            has_failed = getattr(action(self.context()), "is_failure", False)
        except PlanError as error:
            has_failed = True
            reported.append(str(error))
        finally:
            logger.removeHandler(handler)
        self.reported = "\n".join(reported)
        if has_failed:
            # The statements hold the text of every check's message, whichever one failed.
            raise Stopped("\n".join(line for line in reported if not line.startswith(_STATEMENT)))


class Dbt(Runner):
    target = "dbt"

    def deploy(self, files):
        """`dbt build`."""
        self.compile(files)
        self.invoke("build")

    def develop(self, files):
        self.compile(files)
        self.invoke("build", target="dev")

    def run(self, days_later=1):
        """Plain `dbt run`, which runs no test. dbt's clock cannot be set, so the past is moved."""
        times = ("first_seen", "last_seen", "resolved_at")
        earlier = {time: self.warehouse.days_before(time, days_later) for time in times}
        for schema, table in self.warehouse.tables() if days_later else ():
            if table.lower().endswith(("__reject", "__rejects")):
                self.warehouse.update(self.warehouse.name(schema, table), earlier)
        self.invoke("run")

    def invoke(self, *command, target="prod"):
        output = self.warehouse.dbt_output() | {"schema": "ann", "threads": 1}
        profile = {self.profile: {"target": "dev", "outputs": {"dev": output, "prod": output}}}
        (self.folder / "profiles.yml").write_text(json.dumps(profile))
        places = ["--project-dir", str(self.project), "--profiles-dir", str(self.folder)]
        return self._invoke([*command, *places, "--target", target, "--quiet"])

    def _invoke(self, arguments):
        from dbt.cli.main import dbtRunner
        from dbt_common.behavior_flags import BehaviorFlagRendered

        # To name itself in a warning, dbt searches every loaded module for each frame of the stack.
        with patch.object(BehaviorFlagRendered, "_default_source", return_value="dbt"):
            outcome = dbtRunner().invoke(arguments)
        if outcome.exception:
            raise outcome.exception
        if not outcome.success:
            failures = [r for r in outcome.result if r.status in ("error", "fail")]
            raise Stopped("\n".join(f"{r.node.name}: {r.message}" for r in failures))
        return outcome.result


class DbtOnBigQuery(Dbt):
    def __init__(self, warehouse, folder, cloud_dbt):
        super().__init__(warehouse, folder)
        self._process = cloud_dbt

    def _invoke(self, arguments):
        if failures := self._process.invoke(arguments, self.warehouse.project):
            raise Stopped("\n".join(failures))


RUNNERS = {"sqlmesh": SQLMesh, "dbt": Dbt}


@pytest.fixture
def runner(request, tmp_path):
    """SQLMesh on DuckDB, unless the test is marked with `on`."""
    stack = getattr(request, "param", "sqlmesh-duckdb")
    tool, database = stack.split("-")
    warehouse = request.getfixturevalue(f"{database}_warehouse")
    if stack == "dbt-bigquery":
        return DbtOnBigQuery(warehouse, tmp_path, request.getfixturevalue("cloud_dbt"))
    return RUNNERS[tool](warehouse, tmp_path)


def on(*stacks):
    marked = [
        pytest.param(stack, marks=() if stack.endswith("duckdb") else pytest.mark.system)
        for stack in stacks
    ]
    return pytest.mark.parametrize("runner", marked, indirect=True)


def anywhere(*stacks):
    """For a test that any stack can run. `make test-stacks` runs it on more than those given."""
    on_them = on(*dict.fromkeys([*stacks, *os.environ.get("WINZE_STACKS", "").split()]))
    return lambda test: pytest.mark.anywhere(on_them(test))


def both_tools(*databases):
    return [f"{tool}-{database}" for database in databases for tool in RUNNERS]


on_both_tools = on(*both_tools("duckdb"))
