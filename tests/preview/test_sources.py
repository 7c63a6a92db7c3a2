"""A preview of sources that are declared."""

import pytest

from tests.targets.small_models import entity, mapping
from winze import RpcError
from winze_protocol.previews import MASK

ITEM = entity(
    "item",
    "n: {type: int}, mail: {type: string, classification: pii}",
    "dedupe: {keep: latest_by, field: n}",
) + mapping("t", "item", "n: {from: $.n}, mail: {from: $.mail}")
SAMPLE = "id,n,mail\na,1,x\na,2,y\nb,1,z\n"


def files(source, sample=SAMPLE, model=ITEM):
    declared = f"sources_version: 1\nsources: {{t: {{{source}}}}}\n" if source is not None else ""
    return {"model.yaml": declared + model, "samples/t.csv": sample}


@pytest.mark.parametrize(
    "source, note",
    [
        ("loader: fivetran", "`_fivetran_synced` for `t`, which the sample lacks and the warehouse"),
        ("loader: dlt", "`_dlt_id` for `t`, which the sample lacks and the warehouse"),
        ("loaded_at: $.at, row_id: $.seq", "`seq`, `at` for `t`, which the sample lacks"),
        (None, "`_source_row_id` for `t`; if the warehouse's table has none"),
        ("schema: raw", None),
    ],
)  # fmt: skip
def test_it_says_which_columns_it_supplies(open_model, source, note):
    shown = open_model(files(source)).preview("item", reveal=True)
    assert [row[:3] for row in shown.rows] == [["a", "y", "2"], ["b", "z", "1"]]
    assert [note in found for found in shown.notes] == ([True] if note else [])


def test_a_deletion_is_counted_and_is_no_bad_row(open_model):
    sample = "id,n,mail,_fivetran_deleted\na,1,x,false\na,2,y,true\nb,junk,z,true\nc,1,z,\n"
    shown = open_model(files("loader: fivetran", sample)).preview("item")
    assert [row[0] for row in shown.rows] == ["c"]
    assert (shown.counts.deleted, shown.counts.deduplicated, shown.bad_rows) == (2, 1, [])


def test_a_tie_in_a_plain_table_stops_it_as_it_would_a_run(open_model):
    shown = open_model(files("schema: raw", SAMPLE + "a,2,other\n")).preview("item")
    assert shown.stops and [audit.name for audit in shown.audits] == ["item_dedupe_tie"]


def test_a_sample_gets_its_declared_types_or_says_why_not(open_model):
    typed = "columns: {id: text, n: int, mail: text, more: json, at: timestamptz}"
    assert len(open_model(files(typed)).preview("item").rows) == 2
    with pytest.raises(
        RpcError, match=r"`n` is declared as int, which it is not in 1 row of samples"
    ):
        open_model(files(typed, SAMPLE + "c,1.5,z\n")).preview("item")


def test_a_sample_is_not_rounded_to_its_declared_type(open_model):
    typed = "columns: {id: text, n: 'decimal(9,1)', mail: text}"
    assert len(open_model(files(typed, SAMPLE + "c,1.00,z\n")).preview("item").rows) == 3
    with pytest.raises(RpcError, match="`n` is declared as decimal"):
        open_model(files(typed, SAMPLE + "c,1.04,z\n")).preview("item")


def test_what_is_private_in_a_table_is_so_under_any_name(open_model):
    twin = "---\nsources_version: 1\nsources: {u: {table: t}}\n"
    twin += entity("copy", "to: {type: string}") + mapping("u", "copy", "to: {from: $.mail}")
    model = open_model(files(None, model=ITEM + twin) | {"samples/u.csv": "id,mail\na,x\n"})
    assert model.preview("copy").rows == [["a", MASK]]


def test_what_is_private_stays_so_through_an_entity_and_in_a_rows_hash(open_model):
    copy = "---\nsources_version: 1\nsources: {items: {entity: item}}\n"
    copy += entity("copy", "to: {type: string}") + mapping("items", "copy", "to: {from: $.mail}")
    model = open_model(files("schema: raw", model=ITEM + copy))
    assert model.preview("copy").rows == [["a", MASK], ["b", MASK]]
    shown = model.preview("item")
    assert [column.name for column in shown.columns if column.masked] == ["mail", "_source_row_id"]


@pytest.mark.parametrize(
    "source, mark, stops",
    [
        ("deleted_when: $.gone <> ''", "gone", True),
        ("loader: airbyte", "_ab_cdc_deleted_at", True),
        # Its mark is on a version that the other row replaced.
        ("loader: fivetran", "_fivetran_deleted", False),
    ],
)
def test_without_dedupe_a_deleted_key_is_not_published(open_model, source, mark, stops):
    model = entity("item", "n: {type: int}") + mapping("t", "item", "n: {from: $.n}")
    sample = f"id,n,{mark}\na,1,\na,1,true\nb,1,true\nc,1,\n"
    shown = open_model(files(source, sample, model)).preview("item")
    assert shown.stops == stops
    assert [row[0] for row in shown.rows] == ([] if stops else ["a", "c"])
    assert [audit.name for audit in shown.audits] == (["item_deletion_order"] if stops else [])
    assert "(b)" not in str(shown.audits)


@pytest.mark.parametrize("is_column", [False, True])
@pytest.mark.parametrize(
    "currency, read",
    [
        ("EUR", {"EUR 1.00", "1.00 €", "1.00"}),
        ("USD", {"USD 1.00", "US$1.00", "$1.00", "1.00"}),
        ("CAD", {"CA$1.00", "$1.00", "1.00"}),
        ("SEK", {"1.00 kr", "1.00"}),
        ("XXX", {"1.00"}),
        (None, {"1.00"}),
    ],
)
def test_an_amount_that_names_another_currency_than_its_own_is_not_read(
    open_model, currency, read, is_column
):
    texts = ["EUR 1.00", "1.00 €", "USD 1.00", "US$1.00", "CA$1.00", "$1.00", "1.00 kr", "1.00"]
    given_in = "{column: code}" if is_column else currency
    declared = f"currency_in: {given_in}, " if given_in else ""
    total = f'total: {{from: $.id, {declared}transform: [{{parse_number: "1,234.56"}}]}}'
    total += ", code: {from: $.other}"
    fields = 'total: {type: "decimal(5,2)"}, code: {type: string}'
    model = entity("item", fields, "quarantine: {retention: 1d}")
    sample = "".join(f"{text},{currency or ''}\n" for text in texts)
    given = files(None, f"id,other\n{sample}", model + mapping("t", "item", total))
    shown = open_model(given).preview("item")
    assert {(row[0], row[2]) for row in shown.rows} == {(text, "1.00") for text in read}


@pytest.mark.parametrize("erase", ["id = 'B'", "_source_row_id = '2' OR id = NULL"])
def test_an_erased_row_is_neither_shown_nor_stops_it(open_model, erase):
    keys = f'materialization: incremental_by_key, erase: ["{erase}"]'
    model = entity("item", "n: {type: int}", keys) + mapping("t", "item", "n: {from: $.n}")
    model = model.replace("$.id}", "$.id, transform: [upper]}")
    shown = open_model(files(None, "id,n\na,1\nb,bad\nc,3\n", model)).preview("item")
    assert (shown.stops, [row[:2] for row in shown.rows]) == (False, [["A", "1"], ["C", "3"]])


def test_a_row_that_another_entity_erases_is_not_shown_either(open_model):
    kept = "materialization: incremental_by_key"
    model = entity("owner", "", f"""{kept}, erase: ["id = 'BO'"]""") + mapping("t", "owner", "")
    model = model.replace("$.id}", "$.owner, transform: [upper]}")
    for name, keys in (("item", f"{kept}, erase_covers: {{owner: [id = 'BO']}}"), ("full", "")):
        model += entity(name, "", keys) + mapping("t", name, "")
    opened = open_model(files(None, "id,owner\na,ann\nb,bo\nBO,cy\n", model))
    shown = opened.preview("item")
    assert (shown.stops, sorted(row[0] for row in shown.rows)) == (False, ["BO", "a"])
    assert len(opened.preview("full").rows) == 3


def test_an_erased_parent_takes_its_elements_out_of_it(open_model):
    keys = """materialization: incremental_by_key, erase: ["owner = 'b'"]"""
    model = entity("item", "owner: {type: string}", keys) + mapping(
        "t", "item", "owner: {from: $.owner}"
    )
    model = model.replace(
        "key: {id: {from: $.id}}", "each: {e: $.ids}\nper: [owner]\nkey: {id: {from: $e}}"
    )
    shown = open_model(files(None, 'owner,ids\na,"[1,2]"\nb,"[3,4]"\n', model)).preview("item")
    assert (shown.stops, [row[0] for row in shown.rows]) == (False, ["1", "2"])
