"""What the examples compile to. `make golden` writes it to the files beside this one.

The files are for review: they show what a change does to the output. Whether that SQL is right is
for the tests that run it.
"""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import winze
from tests.support import EXAMPLES, ROOT

HERE = Path(__file__).parent
ON_DUCKDB = [("sqlmesh", "duckdb"), ("dbt", "duckdb"), ("cube", "duckdb")]
ELSEWHERE = [("sqlmesh", "postgres"), ("sqlmesh", "spark"), ("dbt", "postgres"), ("cube", "postgres"), ("cube", "snowflake")]  # fmt: skip
IN_THE_CLOUD = [("dbt", "snowflake"), ("dbt", "bigquery"), ("sqlmesh", "databricks"), ("sqlmesh", "trino")]  # fmt: skip
STACKS = {
    "shops": [("sqlmesh", "duckdb"), ("dbt", "duckdb"), ("sqlmesh", "snowflake")],
    "cleaning": [("sqlmesh", "duckdb"), ("dbt", "duckdb"), *IN_THE_CLOUD],
    "ads": [("dbt", "duckdb")],
    "identity": [("sqlmesh", "duckdb"), ("cube", "duckdb")],
    "febrl": [("sqlmesh", "duckdb")],
    "lineage/sales": ON_DUCKDB,
}
_FIXED = re.compile("macros/winze_|materializations/")
# A dialect's spellings are among its macros. Its selfcheck is too long to review.
_FIXED_BUT_FOR_VALUES = re.compile("macros/winze_(?!values)|materializations/|models/.*selfcheck")


def golden_files():
    """One text for each model, target and dialect."""
    files = {}
    with winze.connect(shared=False) as client, TemporaryDirectory() as every_key:
        shutil.copy(ROOT / "tests/engine/every_key.yaml", every_key)
        for stack in ON_DUCKDB + ELSEWHERE:
            files[_name("every_key", stack)] = _text(client.open(every_key), stack)
        for example, stacks in STACKS.items():
            for stack in stacks:
                # These files depend on no model, and stand in the files of `every_key`.
                skip = _FIXED if stack[1] == "duckdb" else _FIXED_BUT_FOR_VALUES
                text = _text(client.open(EXAMPLES / example), stack, skip)
                files[_name(example, stack)] = text
    return files


def _name(model, stack):
    return ".".join([model.replace("/", "_"), *stack, "txt"])


def _text(model, stack, skip=None):
    artifacts = model.compile(target=stack[0], dialect=stack[1]).artifacts
    return "\n".join(
        f"==== {a.path}\n{a.content}" for a in artifacts if not (skip and skip.match(a.path))
    )


if __name__ == "__main__":
    for stale in HERE.glob("*.txt"):
        stale.unlink()
    for name, text in golden_files().items():
        (HERE / name).write_text(text, encoding="utf-8")
