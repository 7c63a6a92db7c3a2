"""A check that stops a run says where, without the values of private columns."""

import pytest

from tests.runners import Stopped, anywhere
from tests.targets.small_models import entity, mapping
from winze_protocol.previews import MASK

SECRET = "ann@secret.example"
PEOPLE = (
    entity("person", "mail: {type: string, classification: pii}, town: {type: string}, n: {type: int}")
    + mapping("people", "person", "mail: {from: $.mail}, town: {from: $.town}, n: {from: $.n}")
    + entity("lead", "address: {type: string}, town: {type: string}, n: {type: int}")
    + mapping("leads", "lead", "address: {from: $.address}, town: {from: $.town}, n: {from: $.n}")
    + """---
spec_version: 1
entities: {}
relationships: [{name: is, from: lead, to: person, via: {address: mail, town: town}, cardinality: one_to_one}]
"""
)  # fmt: skip
MART = "---\nmarts_version: 1\nmarts: {m: {%s}}"
STEP = """---
manifest_version: 1
ref: s
version: 1
determinism: pure
runtime_lock: x
inputs: {people: {}}
outputs: {mails: {key: [mail], produces: {mail: {type: string}, n: {type: int}}}}
%s
---
steps_version: 1
steps: [{use: s@1, inputs: {people: silver.person}, outputs: {mails: silver.mails}}]
"""
CHECKS = {
    "coverage": ("coverage: [{name: c, relationship: is, on_fail: fail}]", f"person ({MASK}, Oslo) has too few"),
    "reconcile": (
        "reconcile: [{name: r, left: 'sum(lead.n) by address, town', right: 'sum(person.n) by mail, town', tolerance: 0, on_fail: fail}]",
        f"differ at ({MASK}, Oslo)",
    ),
    "join": (MART % "base: lead, grain: lead, flatten: [{via: is, prefix: p_}]", f"({MASK}, Oslo) is in several"),
    "assert": (
        MART % "base: person, grain: person, assert: [{name: a, measure: n, agg: sum, by: [mail, town], max: 1, on_fail: fail}]",
        f"bounds at ({MASK}, Oslo)",
    ),
    "sql_step": (STEP % "kind: sql_model\nbody: SELECT mail, n / 2.0 AS n FROM :people WHERE id = '1'", f"n is not int, key ({MASK})"),
    "python_step": (STEP % "kind: python_model\nentrypoint: steps.s:run", f"row 1 (key {MASK}): the key is not unique"),
}  # fmt: skip
CODE = "def run(people): return {'mails': people[['mail', 'n']]}"


def stop_of(runner, check):
    columns = ["id", "mail", "town", "n"]
    runner.warehouse.load("people", columns, [])
    runner.warehouse.load("leads", ["id", "address", "town", "n"], [])
    runner.deploy({"model.yaml": PEOPLE + check, "steps/s.py": CODE})
    runner.warehouse.load("people", columns, [(id, SECRET, "Oslo", 1) for id in "12"])
    with pytest.raises(Stopped) as stopped:
        runner.run()
    return str(stopped.value)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKS)
def test_a_message_masks_only_what_is_private(runner, name):
    check, message = CHECKS[name]
    reported = stop_of(runner, check)
    assert message in reported
    assert SECRET not in reported


@pytest.mark.slow
@anywhere("dbt-duckdb", "dbt-postgres")
def test_the_mask_reaches_each_tools_message(runner):
    check, message = CHECKS["coverage"]
    reported = stop_of(runner, check)
    assert message in reported
    assert SECRET not in reported
