"""examples/ads, against the dbt project that one would write for it by hand."""

import shutil
from decimal import Decimal

from examples.demo import READERS
from tests.runners import on
from tests.support import EXAMPLES

ADS = EXAMPLES / "ads"
BY_HAND = ADS / "by_hand"


@on("dbt-duckdb")
def test_both_give_the_same_rows_and_totals(runner):
    warehouse = runner.warehouse
    warehouse.rows("CREATE SCHEMA bronze")
    for sample in (file for file in ADS.glob("samples/*") if file.suffix in READERS):
        load = f"CREATE TABLE bronze.{sample.stem} AS FROM {READERS[sample.suffix]}"
        warehouse.connection.execute(load, [str(sample)])
    runner.deploy((ADS / "ads.yaml").read_text())
    runner.project = shutil.copytree(BY_HAND, runner.folder / "by_hand")
    runner.invoke("build")

    rows = "SELECT platform, campaign, day, reported_at, clicks, spend FROM {}.ad_day"
    assert warehouse.sorted(rows.format("silver")) == warehouse.sorted(rows.format("ann"))
    totals = "SELECT platform, SUM(clicks), SUM(spend) FROM silver.ad_day GROUP BY 1"
    assert warehouse.sorted(totals) == [
        ("banner", 2429, Decimal("2263.85")),
        ("search", 898, Decimal("389.08")),
        ("social", 269, Decimal("121.20")),
    ]


def test_the_model_is_the_shorter():
    def size(*files):
        lines = [line for file in files for line in file.read_text().splitlines()]
        code = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
        return len(code), sum(map(len, code))

    lines, characters = size(ADS / "ads.yaml")
    by_hand = size(*BY_HAND.glob("models/*"), *BY_HAND.glob("tests/*"))
    assert lines < by_hand[0] and characters < by_hand[1]
