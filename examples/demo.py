"""Compiles the examples with the daemon, and builds them in DuckDB with SQLMesh and dbt."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb

import winze

EXAMPLES = Path(__file__).parent
SQLMESH = Path(sys.executable).with_name("sqlmesh")
READERS = {".csv": "read_csv(?, all_varchar = true)", ".jsonl": "read_json(?, maximum_depth = 1)"}


def show(database: str | Path, query: str) -> None:
    print(f"\n{query}")
    with duckdb.connect(database) as warehouse:
        warehouse.sql(query).show(max_width=160)


class Project:
    """An example, compiled beside a warehouse that holds its samples."""

    def __init__(self, client: winze.Client, name: str, out: Path) -> None:
        self.model, self.out = EXAMPLES / name, out / name
        self.database = str(self.out / "warehouse.duckdb")
        shutil.rmtree(self.out, ignore_errors=True)
        written = client.open(self.model).compile(self.out).written or []
        print(f"\n== examples/{name}: compiled {len(written)} files into {self.out}")
        self.execute("CREATE SCHEMA bronze")
        for sample in sorted(self.model.glob("samples/*")):
            if reader := READERS.get(sample.suffix):
                self.execute(f"CREATE TABLE bronze.{sample.stem} AS FROM {reader}", str(sample))

    def execute(self, statement: str, *parameters: str) -> None:
        with duckdb.connect(self.database) as warehouse:
            warehouse.execute(statement, parameters)

    def show(self, query: str) -> None:
        show(self.database, query)

    def sqlmesh(self, *arguments: str, should_stop: bool = False) -> None:
        print(f"\n$ sqlmesh {' '.join(arguments)}", flush=True)
        gateway = {
            "SQLMESH__GATEWAYS__DEMO__CONNECTION__TYPE": "duckdb",
            "SQLMESH__GATEWAYS__DEMO__CONNECTION__DATABASE": self.database,
            "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
        }
        done = subprocess.run(
            [SQLMESH, *arguments],
            cwd=self.out,
            env=os.environ | gateway,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if bool(done.returncode) != should_stop:
            sys.exit(f"{done.stdout}\nSQLMesh ended with an unexpected status, {done.returncode}")
        reasons = [line.strip() for line in done.stdout.splitlines() if "audit error" in line]
        print("\n".join(["The run stopped:", *reasons]) if should_stop else "Built.")

    def build(self) -> None:
        # As of yesterday, so that a run is due today.
        self.sqlmesh("plan", "--auto-apply", "--no-prompts", "--execution-time", "yesterday")


def merge_two_shops(project: Project) -> None:
    project.build()
    project.show("SELECT * FROM silver.order_line ORDER BY ALL")
    print("\nNow the market's till also reports line 1 of the web shop's order W-1001.")
    project.execute(
        "INSERT INTO bronze.market__receipts "
        "VALUES ('W-1001', '1', 'mug-blue', '1', '12.50 EUR', '06.07.2024 12:00')"
    )
    project.sqlmesh("run", should_stop=True)
    project.show("SELECT COUNT(*) AS last_good_rows FROM silver.order_line")


def clean_bookings(project: Project) -> None:
    project.build()
    project.show(
        "SELECT booking_id, status, nights, rate, _quality_flags FROM silver.booking ORDER BY 1"
    )
    project.show("SELECT key_values, failed_rules, source_relation FROM silver.booking__reject")
    project.show("SELECT * FROM gold.mart_data_quality WHERE rows_failed > 0 ORDER BY rule")


def merge_ad_reports(project: Project) -> None:
    project.build()
    project.show("SELECT platform, day, SUM(spend) FROM silver.ad_day GROUP BY 1, 2 ORDER BY 1, 2")


def resolve_identities(project: Project) -> None:
    project.build()
    project.show("SELECT * FROM silver.customer_xref ORDER BY ALL")
    project.show("SELECT joined_month, COUNT(*) FROM gold.mart_customers GROUP BY 1 ORDER BY 1")


def join_a_dbt_project(client: winze.Client, out: Path) -> None:
    def run(*command: str) -> None:
        print(f"\n$ {' '.join(command)}", flush=True)
        program = Path(sys.executable).with_name(command[0])
        quiet = os.environ | {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_QUIET": "true"}
        subprocess.run([program, *command[1:]], cwd=out, env=quiet, check=True)

    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(EXAMPLES / "dbt_shop", out)
    written = client.open(out / "model").compile(out / "winze").written or []
    print(f"\n== examples/dbt_shop: compiled {len(written)} files into the package {out}/winze")
    run("dbt", "deps")
    for day in ("1", "2"):
        print(f"\nDay {day}: Fivetran's and Airbyte's tables change, and dlt loads the app's.")
        with duckdb.connect(out / "warehouse.duckdb") as warehouse:
            warehouse.execute((out / f"loads/day{day}.sql").read_text())
        run("python", "loads/app.py", day)
        # One of the project's tests compares the two tables that are shown next.
        run("dbt", "build")
        for table in ("channel_totals", "channel_totals_by_hand"):
            show(out / "warehouse.duckdb", f"SELECT * FROM analytics_reports.{table} ORDER BY 1")


def main() -> None:
    out = Path(sys.argv[1] if sys.argv[1:] else "build/demo").absolute()
    with winze.connect(shared=False) as client:
        merge_two_shops(Project(client, "shops", out))
        clean_bookings(Project(client, "cleaning", out))
        merge_ad_reports(Project(client, "ads", out))
        resolve_identities(Project(client, "identity", out))
        join_a_dbt_project(client, out / "dbt_shop")


if __name__ == "__main__":
    main()
