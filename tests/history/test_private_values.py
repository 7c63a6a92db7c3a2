"""What a reject and an error message show of a value."""

import pytest

from tests.history.things import QUARANTINE, deliver, raw_rows, thing
from tests.runners import Stopped, anywhere, on
from winze_engine.preview import MASK

pytestmark = pytest.mark.slow
FIELDS = "n: {type: int}, mail: {type: string, classification: pii}, pin: {type: int, classification: secret}"
READ = "n: {from: $.n}, mail: {from: $.doc.mail}, pin: {from: $.pin}"
COLUMNS = ("id", "n", "doc", "pin")


def model(*keys):
    private_key = "id: {type: string, classification: pii}"
    return thing(*keys, fields=FIELDS, read=READ).replace("id: {type: string}", private_key)


@anywhere("dbt-duckdb", "sqlmesh-postgres")
@pytest.mark.parametrize("materialization", ["full", "incremental_by_key"])
def test_a_reject_has_its_private_values_masked(runner, materialization):
    deliver(runner, 1, ("hush", "bad", '{"mail": "hush", "town": "Ely"}', "hush"), columns=COLUMNS)
    runner.deploy(model(f"materialization: {materialization}", QUARANTINE))
    text = runner.warehouse.json_text
    [raw] = raw_rows(runner)
    [key] = runner.warehouse.json(f"SELECT {text('key_values')} FROM silver.thing__reject")
    assert (raw["id"], raw["pin"], raw["n"], key) == (MASK, MASK, "bad", {"id": MASK})
    assert "Ely" in raw["doc"] and "hush" not in str(
        runner.warehouse.rows("SELECT * FROM silver.thing__reject")
    )


@on("sqlmesh-duckdb", "dbt-postgres")
@pytest.mark.parametrize(
    "keys", ["", "quality: [{rule: expression, name: some, expr: n > 0, on_fail: flag}]"]
)
def test_a_failed_cast_shows_its_value_unless_that_is_private_and_counts_the_rows(runner, keys):
    deliver(runner, 1, ("hush", "a=b", None, 1), ("hush2", "a=b", None, 1), columns=COLUMNS)
    with pytest.raises(Stopped, match=f"key \\({MASK}\\): `a=b`; rows that fail: 2") as stopped:
        runner.deploy(model(keys))
    assert "hush" not in str(stopped.value)
    deliver(runner, 2, ("a", 1, None, "hush"), columns=COLUMNS)
    with pytest.raises(Stopped, match=f"pin.* key \\({MASK}\\); rows that fail: 1") as stopped:
        runner.deploy(model(keys))
    logs = [path.read_text() for path in runner.project.glob("logs/*")]
    assert "hush" not in str([stopped.value, logs, getattr(runner, "reported", "")])


@on("dbt-duckdb")
def test_a_masked_value_stays_so_when_its_mapping_moves_to_another_column(runner):
    deliver(runner, 1, ("a", "bad", None, "hush"), columns=COLUMNS)
    runner.deploy(model(QUARANTINE))
    deliver(runner, 2, columns=("id", "n", "doc", "code"))
    runner.deploy(model(QUARANTINE).replace("$.pin", "$.code"))
    [raw] = runner.warehouse.json("SELECT raw FROM silver.thing__reject")
    assert raw["pin"] == MASK
