import io
import json
import os
import pty
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import openpyxl
import pypdf
import pytest

import winze
from tests.daemon.report_readers import READERS, Page, table_of
from tests.support import EXAMPLES
from winze.cli import main
from winze_daemon.render.lineage import DRAWINGS
from winze_protocol.canonical import canonical_json

SALES = str(EXAMPLES / "lineage/sales")
ROOT = "table:warehouse.silver.order"
TOTAL = "column:warehouse.silver.order.total"


@pytest.fixture
def run(capsysbinary):
    def run(*words):
        try:
            status = main(words)
        except SystemExit as exit:
            status = exit.code
        out, err = capsysbinary.readouterr()
        return status, out, err.decode()

    return run


@pytest.fixture
def client():
    with winze.connect() as client:
        yield client


@pytest.mark.parametrize(
    ("root", "reached"),
    [
        (TOTAL, {"column:warehouse.bronze.webshop__orders.body"}),
        (ROOT, {"library:common:table:common.public.country", "exposure:weekly_sales"}),
        ("exposure:weekly_sales", {"column:legacy.dbo.Order Header.net"}),
        ("table:crm.public.contact", {"model:sources/erp:table:erp.dbo.party"}),
    ],
)
def test_one_answer_from_the_cli_over_rpc_and_in_every_report(run, client, root, reached):
    model = client.open(SALES)
    assert model.check() == []
    rows = model.lineage(root).rows
    assert reached <= {row.object for row in rows}

    printed = run("lineage", SALES, root, "--json")[1]
    assert printed == canonical_json(client.call("lineage.run", selector=root)) + b"\n"
    tree = run("lineage", SALES, root)[1].decode()
    branches = re.findall(r"─ (.*?)(?: at \$.*)?  \[(.*)\]", tree)
    assert set(branches) == {(row.object, row.mapping) for row in rows}
    for report, read in READERS.items():
        assert run("report", SALES, report, f"selector={root}", "--out", report) == (0, b"", "")
        assert read(Path(report).read_bytes()) == table_of(rows), report
        assert Path(report).read_bytes() == model.report(report, root)


def test_every_option_reaches_the_query(run, client, monkeypatch):
    monkeypatch.chdir(SALES)
    expected = client.open(SALES).lineage(TOTAL, direction="upstream", level="table", max_depth=1)
    assert expected.truncated
    options = ("--upstream", "--level", "table", "--max-depth", "1")
    assert len(json.loads(run("lineage", TOTAL, *options, "--json")[1])["rows"]) == 2
    assert run("lineage", TOTAL, *options)[1].endswith(b"More lies beyond the max depth.\n")
    settings = (f"selector={TOTAL}", "direction=upstream", "level=table", "max_depth=1")
    printed = run("report", "lineage.csv", *settings)[1]
    assert READERS["lineage.csv"](printed) == table_of(expected.rows)


@pytest.mark.parametrize("format", ["tree", "mermaid", "dot", "svg"])
def test_a_script_gets_what_the_cli_shows(run, client, format):
    printed = run("lineage", SALES, TOTAL, "--format", format)[1].decode()
    assert "weekly_sales" in printed
    assert printed == client.open(SALES).draw(format, TOTAL)


def test_only_values_can_be_asked_for(run):
    placed = "column:warehouse.silver.order.placed_on"
    assert (
        "metric:revenue  [mart/orders]  (indirect: date)"
        in run("lineage", SALES, placed)[1].decode()
    )
    assert b"revenue" not in run("lineage", SALES, placed, "--direct-only")[1]
    assert (
        b"revenue"
        not in run("report", SALES, "lineage.csv", f"selector={placed}", "direct_only=true")[1]
    )


def text_in(report, data):
    if report == "lineage.pdf":
        return pypdf.PdfReader(io.BytesIO(data)).pages[0].extract_text()
    if report == "lineage.xlsx":
        return str(
            [cell.value for row in openpyxl.load_workbook(io.BytesIO(data)).active for cell in row]
        )
    return data.decode()


def test_every_answer_says_that_the_model_has_errors_and_where(run, sales):
    path = sales / "orders.yaml"
    path.write_text(path.read_text().replace("total: {from: $.body", "totl: {from: $.body"))
    asked = [("list", "entities"), ("get", "entity/order"), ("export",), ("lineage", TOTAL)]
    for command, *words in [*asked, ("report", "lineage.csv", f"selector={TOTAL}")]:
        assert "orders.yaml:32" in run(command, "sales", *words)[2]
        assert json.loads(run(command, "sales", *words, "--json")[1])["errors"][0]["line"] == 32
    texts = [
        text_in(name, run("report", "sales", name, f"selector={TOTAL}")[1]) for name in READERS
    ]
    texts += [run("lineage", "sales", TOTAL, "--format", form)[1].decode() for form in DRAWINGS]
    for text in texts:
        assert "has errors" in text and re.search("orders.yaml(:|#58;)32", text)

    path.write_text("spec_version: 1\nentities: [\n")
    for words in (("get", "sales", "entity/order"), ("lineage", "sales", TOTAL)):
        assert re.search("the model has errors, at .*`orders.yaml:3`", run(*words)[2])


def test_an_svg_links_local_objects(client):
    drawing = client.open(SALES).draw("svg", "table:crm.public.contact", link_prefix="/at?s=")
    links = [attributes["href"] for tag, attributes in Page(drawing).tags if tag == "a"]
    assert "/at?s=table%3Alegacy.dbo.Order%20Header" in links
    assert "party" in drawing
    assert not any("party" in link for link in links)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("lineage table:warehouse.silver.ordr", 1, f"did you mean `{ROOT}`?"),
        ("lineage library:common:table:common.public.country --upstream", 1, "its own model"),
        (f"lineage {ROOT} --level table --level column", 2, "--level is given twice"),
        (f"report lineage.csv selector={ROOT} direct_only=1", 2, "true or false"),
        (f"lineage {ROOT} --max-depth 0", 1, "from 1 to 1000"),
        (f"lineage {ROOT} --upstream --both", 2, "not allowed with"),
        (f"report lineage.doc selector={ROOT}", 1, "only `lineage.html`"),
        (f"report lineage.csv selector={ROOT} direction=up", 1, "no direction `up`"),
        (f"report lineage.csv selector={ROOT} max_depth=x", 2, "a whole number"),
        (f"report lineage.csv selector={ROOT} depth=1", 2, "unexpected 'depth=1'"),
        (f"report lineage.csv selector={ROOT} --out missing/a.csv", 1, "No such file"),
        (f"report selector={ROOT}", 2, "expected a report"),
        ("report lineage.csv", 2, "selector=OBJECT is required"),
    ],
)
def test_mistakes(run, monkeypatch, command, status, message):
    monkeypatch.chdir(SALES)
    found = run(*command.split())
    assert found[:2] == (status, b"")
    assert message in found[2]


def test_a_binary_report_is_not_dumped_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "winze", "report", SALES, "lineage.xlsx", f"selector={ROOT}"]
    done = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(screen)
    os.close(terminal)
    assert done.returncode == 2
    assert "add `--out lineage.xlsx`" in done.stderr


def test_version(run):
    assert run("--version") == (0, f"winze {version('winze')}\n".encode(), "")


def test_list_says_what_a_metric_lacks(run, model):
    (model / "metrics.yaml").write_text(
        "catalog_version: 1\ncanonical_fields:\n  cost: {entity: apple, type: int}\n---\n"
        "metrics_version: 1\nmetrics:\n  apples: {grain: apple, agg: count, expr: id}\n"
        "  spend: {grain: apple, agg: sum, expr: cost, requires: [cost]}\n"
    )
    listed = run("list", "model", "metrics")[1]
    assert listed == b"metric/apples\nmetric/spend\tunreachable: missing cost\n"
