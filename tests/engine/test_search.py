"""Search by what a person types."""

import pytest

from tests.engine.test_plan import MODEL
from tests.support import encoded, engine_of
from winze_engine import BadRequest
from winze_engine.views.objects import LISTED

SHOP = """
spec_version: 1
entities:
  order:
    grain: g
    key: [id]
    fields: {id: {type: int}, unit_price: {type: int}, total: {type: int}, subtotal: {type: int}, email: {type: string}}
  refund: {grain: g, key: [id], fields: {id: {type: int}, total: {type: int}, Größe: {type: int}, détailURL: {type: string}}}
"""


def found(engine, text, kinds=None, offset=0, limit=1000):
    return [m["selector"] for m in engine.search(text, kinds, True, offset, limit)["matches"]]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        *((text, "order.unit_price") for text in ("unit price", "PRICE unit", "unitPrice", "unitprice", "unit-prcie", "prices")),
        ("order.total", "order.total"),
        (" total  refund ", "refund.total"),
        ("ordr totl", "order.total"),
        ("emial", "order.email"),
        ("grosse", "refund.Größe"),
        ("detail url", "refund.détailURL"),
        ("column:warehouse.silver.order.sub", "order.subtotal"),
    ],
)  # fmt: skip
def test_the_best_match_comes_first(text, first):
    assert found(engine_of({"m.yaml": SHOP}), text)[0] == f"column:warehouse.silver.{first}"


def test_a_whole_name_comes_before_a_longer_one_even_with_a_typo():
    engine = engine_of({"m.yaml": SHOP.replace("refund:", "email_log:")})
    for text in ("email", "emial"):
        assert found(engine, text)[:2] == [
            "column:warehouse.silver.order.email",
            "entity/email_log",
        ]


def test_only_a_whole_name_in_a_whole_place_is_exact():
    engine = engine_of({"m.yaml": SHOP.replace("refund:", "back_order:")})
    for text in ("order.total", "silver.order.total"):
        matches = engine.search(text, None, True, 0, 9)["matches"]
        assert [m["selector"] for m in matches if m["exact"]] == [
            "column:warehouse.silver.order.total"
        ]


def test_what_matches_nothing_finds_nothing():
    engine = engine_of({"m.yaml": SHOP})
    assert [found(engine, text) for text in ("zebra", "total zebra", "(*", "x" * 99_999)] == [
        []
    ] * 4
    with pytest.raises(BadRequest, match="did you mean `field`"):
        found(engine, "total", ["fields"])


def test_everything_that_is_listed_is_found_by_its_name():
    engine = engine_of({"m.yaml": MODEL})
    listed = [item for kind in LISTED for item in engine.list_objects(kind)]
    listed += [column for table in engine.list_objects("tables") for column in table["columns"]]
    assert "column:warehouse.silver.buyer.boss" in {item["selector"] for item in listed}
    for item in listed:
        matches = engine.search(item["name"], None, True, 0, 1000)["matches"]
        [match] = (m for m in matches if m["selector"] == item["selector"])
        assert match["exact"], item["selector"]
        assert match["anchor"] == engine.get(item["selector"])["anchor"]


def test_pages_add_up_to_the_whole():
    engine = engine_of({"m.yaml": MODEL})
    whole = found(engine, "order")
    assert engine.search("order", None, True, 0, 1)["total"] == len(set(whole)) > 20
    assert [
        s for at in range(0, len(whole), 7) for s in found(engine, "order", None, at, 7)
    ] == whole


def test_search_follows_an_edit_and_reads_again_only_what_it_touched():
    engine = engine_of({"m.yaml": SHOP})
    assert found(engine, "emial")
    ran = []
    engine.index.trace = lambda name, args: ran.append((name, *map(str, args)))
    engine.update(encoded({"m.yaml": SHOP.replace("email", "phone")}))
    assert (found(engine, "emial"), len(found(engine, "phoen"))) == ([], 1)
    assert [args for name, *args in ran if name == "_column_groups"] == [["table:warehouse.silver.order"]]  # fmt: skip
