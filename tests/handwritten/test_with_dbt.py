"""A project that the real dbt has built, with a winze model in the middle of it."""

import subprocess

import pytest

import winze
from tests.handwritten import shop
from tests.runners import Dbt
from tests.support import encoded
from tests.warehouses import DuckDBWarehouse
from winze.cli import main
from winze_selectors import table_of

pytestmark = pytest.mark.slow

ORDER = "column:warehouse.silver.order"


def write(folder, files):
    for path, data in encoded(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def git(folder, command):
    who = ["-c", "user.name=winze", "-c", "user.email=winze@localhost"]
    subprocess.run(["git", "-C", folder, *who, *command.split()], check=True, capture_output=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    dbt = Dbt(DuckDBWarehouse(folder), folder)
    write(dbt.project, shop.PROJECT | {".gitignore": "target\nlogs\n"})
    write(dbt.project / "model", shop.MODEL)
    with winze.connect(shared=False) as client:
        model = client.open(dbt.project / "model")
        # Nothing but a warning, or there could never be a first manifest.
        assert {(d.code, d.severity) for d in model.check()} == {("stale-project", "warning")}
        model.compile(out=dbt.project)
        dbt.warehouse.load("orders", shop.COLUMNS, shop.ROWS, schema="raw")
        dbt.invoke("build")
        dbt.invoke("docs", "generate")
        for command in ("init -b main", "add .", "commit -m Base"):
            git(dbt.project, command)
        yield dbt, model
    dbt.warehouse.connection.close()


@pytest.fixture
def project(built):
    """As it was built, whatever the test does to its files."""
    dbt, _ = built
    manifest = (dbt.project / "target/manifest.json").read_bytes()
    yield built
    git(dbt.project, "checkout -- .")
    git(dbt.project, "clean -fd")
    (dbt.project / "target/manifest.json").write_bytes(manifest)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_graph_leads_from_a_source_through_winze_to_a_dashboard(project):
    _, model = project
    assert model.check() == []
    lineage = model.lineage(
        "column:dbt.shop.orders.cents", direction="downstream", direct_only=True
    )
    assert [row.object for row in lineage.rows] == [
        "column:warehouse.bronze.staged.total",
        f"{ORDER}.total",
        "column:dbt.shop.big_orders.total",
        "column:warehouse.gold.mart_sales.total",
        "column:dbt.shop.by_region.revenue",
        "column:dbt.shop.semantic_model%2Ebig_orders.big_total",
        "column:dbt.shop.totals%2Ev1.everything",
        "table:dbt.shop.big_revenue",
        "table:dbt.shop.weekly",
    ]
    assert lineage.coarse == {} and lineage.rows[-1].object == "table:dbt.shop.weekly"
    tables = {
        item["selector"].removeprefix("table:dbt.shop."): item
        for item in model.list("tables")
        if item["target"] == "dbt"
    }
    # None of winze's own is there twice.
    assert {name: table["kind"] for name, table in tables.items()} == {
        **dict.fromkeys(("orders", "raw%2Estg_orders"), "source"),
        **dict.fromkeys(("hosts", "big_orders", "by_region", "totals", "totals%2Ev1"), "model"),
        **{"regions": "seed", "history": "snapshot", "big_revenue": "metric", "weekly": "exposure"},
        "semantic_model%2Ebig_orders": "semantic_model",
    }
    owners = [tables[name].get("owner") for name in ("orders", "big_orders", "weekly")]
    assert owners == ["loaders", "finance@example.com", "Finance"]
    assert model.get("table:dbt.shop.by_region")["anchor"]["path"] == "../models/by_region.sql"
    assert model.get("table:dbt.shop.stg_orders")["selector"] == "table:warehouse.bronze.staged"


def test_pii_is_followed_through_an_ephemeral_model_and_a_snapshot(project):
    _, model = project
    private = [{"object": f"{ORDER}.email", "classification": "pii"}]
    for selector in ("column:dbt.shop.history.host", "table:dbt.shop.big_revenue"):
        assert model.get(selector)["downstream_of"] == private
    assert "downstream_of" not in model.get("column:dbt.shop.by_region.revenue")


def test_every_column_that_a_rebuild_moves_is_downstream(project):
    dbt, model = project
    models = {
        "big_orders": "big_orders",
        "by_region": "by_region",
        "totals_v1": "totals%2Ev1",
        "totals_v2": "totals",
    }

    def values():
        found = {}
        for table, name in models.items():
            result = dbt.warehouse.connection.execute(f"FROM ann.{table}")
            columns, rows = [column[0] for column in result.description], result.fetchall()
            found |= {
                f"column:dbt.shop.{name}.{c}": sorted(repr(r[i]) for r in rows)
                for i, c in enumerate(columns)
            }
        return found

    before = values()
    for column, change in (("status", "'test'"), ("code", "3 - code")):
        dbt.warehouse.rows(f"UPDATE raw.orders SET {column} = {change} WHERE id = 3")
        dbt.invoke("run", "--full-refresh", "--target-path", "other")
        after = values()
        moved = {name for name in before if before[name] != after[name]}
        rows = model.lineage(f"column:dbt.shop.orders.{column}", direction="downstream").rows
        reached = {row.object for row in rows}
        assert moved and all(c in reached or table_of(c) in reached for c in moved), column
        dbt.warehouse.load("orders", shop.COLUMNS, shop.ROWS, schema="raw")


def test_a_rename_is_breaking_until_the_sql_that_reads_it_has_followed(project, capsys):
    dbt, model = project
    spec = dbt.project / "model/order.yaml"
    edit(spec, "note: {type: string}", "remark: {type: string, renamed_from: note}")
    edit(spec, "note: {from", "remark: {from")
    assert not model.plan(ref="main", fail_on="breaking").failed
    edit(
        spec,
        'total: {type: "decimal(10,2)"}',
        'amount: {type: "decimal(10,2)", renamed_from: total}',
    )
    edit(spec, "total: {from", "amount: {from")
    assert (
        main(["plan", str(spec.parent), "--base", "main", "--fail-on", "breaking", "--no-daemon"])
        == 3
    )
    text = capsys.readouterr().out
    assert f"`../models/big_orders.sql` reads `{ORDER}.total`, which is now `amount`" in text
    assert "../models/totals_v1.sql" in text and "weekly  (dashboard, owned by Finance)" in text
    plan = model.plan(ref="main")
    assert [c.subject for c in plan.changes if c.class_ == "breaking"] == [
        "table:dbt.shop.big_orders",
        "table:dbt.shop.totals%2Ev1",
    ]
    assert "table:dbt.shop.by_region" in {one.object for one in plan.handwritten}

    edit(dbt.project / "models/big_orders.sql", "o.total,", "o.amount as total,")
    edit(dbt.project / "models/big_orders.sql", "o.total >", "o.amount >")
    edit(dbt.project / "models/totals_v1.sql", "(total)", "(amount)")
    model.compile(out=dbt.project)
    [warning] = model.plan(ref="main").warnings
    assert "older than `../models/big_orders.sql`" in warning and "dbt docs generate" in warning
    dbt.invoke("compile")
    mended = model.plan(ref="main", fail_on="breaking")
    assert (mended.failed, mended.warnings) == (False, [])


def test_a_model_that_drops_a_column_which_a_mapping_reads_is_breaking(project):
    dbt, model = project
    manifest = dbt.project / "target/manifest.json"
    edit(manifest, "day, note, code", "day, code")
    [change] = model.plan(ref="main").changes
    assert (change.class_, change.anchor.path) == ("breaking", "../models/stg_orders.sql")
    assert "lacks `note`" in change.detail


def test_a_manifest_from_dbt_parse_is_coarse_and_one_with_a_file_gone_is_old(project):
    dbt, model = project
    dbt.invoke("parse")
    [warning] = model.check()
    assert "lacks the compiled SQL" in warning.message
    lineage = model.lineage(f"{ORDER}.note", direction="downstream")
    assert "table:dbt.shop.big_orders" in lineage.coarse and lineage.errors == [warning]
    (dbt.project / "models/totals_v1.sql").unlink()
    assert "the removal of `../models/totals_v1.sql`" in str(model.check())
