"""One graph from source column to dashboard."""

import random
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support import EXAMPLES, encoded, engine_of, files_in
from winze_engine import BadRequest
from winze_engine.lineage.edges import edges_of, tables_touched

SALES = EXAMPLES / "lineage/sales"


def sales(**changed):
    own = {path: text for path, text in files_in(SALES).items() if not path.startswith("sources/")}
    engine = engine_of(own | changed)
    for folder in engine.external_folders():
        engine.update_external(folder, encoded(files_in(SALES / folder)))
    return engine


def rows(engine, selector, *options):
    found = engine.lineage(selector, *options, direct_only=True)["rows"]
    return [
        (row["depth"], row["mapping"], row["object"].replace("warehouse.", "")) for row in found
    ]


def test_one_query_runs_from_a_legacy_column_to_a_dashboard():
    engine = sales()
    assert engine.diagnostics() == []
    assert rows(engine, "column:legacy.dbo.Order Header.vat", "downstream") == [
        (1, "export_amount", "column:bronze.legacy__orders.amount"),
        (2, "order.legacy__orders", "column:silver.order.total"),
        (3, "mart/orders", "column:gold.mart_orders.total"),
        (4, "metric/revenue", "metric:revenue"),
        (5, "exposure/weekly_sales", "exposure:weekly_sales"),
    ]


def test_every_source_of_a_field_is_shown_with_its_json_path():
    root = "column:warehouse.silver.order.total"
    row = {"depth": 1, "direction": "upstream", "via": [root]}
    assert sales().lineage(root, "upstream", None, 1, direct_only=True) == {
        "direction": "upstream",
        "level": "column",
        "root": root,
        "rows": [
            row | {"mapping": "order.legacy__orders", "object": "column:warehouse.bronze.legacy__orders.amount"},
            row | {"mapping": "order.webshop__orders", "object": "column:warehouse.bronze.webshop__orders.body", "paths": ["$.body.total"]},
        ],
        "truncated": True,
        "version": 1,
    }  # fmt: skip


def test_table_level_lifts_columns_and_external_objects_are_leaves_with_their_provenance():
    assert rows(sales(), "table:crm.public.contact") == [
        (1, "contact_email", "table:silver.order"),
        (1, "contact_email", "model:sources/erp:table:erp.dbo.party"),
        (2, "order.legacy__orders", "table:bronze.legacy__orders"),
        (2, "order.webshop__orders", "table:bronze.webshop__orders"),
        (3, "export_amount", "table:legacy.dbo.Order Header"),
        (3, "export_country", "table:legacy.dbo.Order Header"),
        (3, "export_country", "library:common:table:common.public.country"),
    ]


def test_steps_and_recipes_are_in_the_graph():
    identity = engine_of(files_in(EXAMPLES / "identity"))
    reached = rows(identity, "column:warehouse.bronze.crm__contacts.email", "downstream")
    assert (2, "step/resolve_customers", "column:silver.customer_xref.method") in reached
    assert reached[-1] == (5, "exposure/growth", "exposure:growth")
    cleaning = engine_of(files_in(EXAMPLES / "cleaning"))
    assert [row[2] for row in rows(cleaning, "column:warehouse.silver.booking.rate")] == [
        "column:bronze.desk__bookings.nights",
        "column:bronze.desk__bookings.amount",
        "column:bronze.portal__bookings.length",
        "column:bronze.portal__bookings.total",
    ]


def test_a_wide_deduplicated_entity_has_an_edge_for_each_column():
    names = [f"c{number}" for number in range(200)]
    engine = engine_of(
        "spec_version: 1\nentities: {e: {grain: g, key: [c0], "
        "dedupe: {keep: latest_by, field: c1, tie_break: []}, "
        f"fields: {{{', '.join(f'{name}: {{type: string}}' for name in names)}}}}}}}\n---\n"
        "mapping_version: 1\nsource: s\ntarget: e\nkey: {c0: {from: $.c0}}\n"
        f"fields: {{{', '.join(f'{name}: {{from: $.{name}}}' for name in names[1:])}}}"
    )
    found = engine.lineage("table:warehouse.silver.e", "upstream", "column")["rows"]
    assert sum(len(row["via"]) for row in found) == 200
    for direction, count in (("upstream", 4), ("downstream", 1)):
        found = engine.lineage("column:warehouse.silver.e.c1", direction)["rows"]
        assert sum(len(row["via"]) for row in found) <= count


def test_what_lies_downstream_of_a_private_field_says_so():
    engine = sales()
    private = [{"object": "column:warehouse.silver.order.email", "classification": "pii"}]
    for selector in ("column:crm.public.contact.email", "table:crm.public.contact", "mart/orders"):
        assert engine.get(selector)["downstream_of"] == private
    for selector in (
        "metric/revenue",
        "exposure:weekly_sales",
        "column:warehouse.gold.mart_orders.id",
    ):
        assert "downstream_of" not in engine.get(selector)


@pytest.mark.parametrize(
    "selector, message",
    [
        (
            "column:warehouse.silver.order.totl",
            "did you mean `column:warehouse.silver.order.total`",
        ),
        ("table:warehose.gold.order", "did you mean `table:warehouse.silver.order`"),
        ("order.total", "did you mean `column:warehouse.silver.order.total`"),
        ("mart/orders", "did you mean `table:warehouse.gold.mart_orders`"),
        ("metric:revnue", "did you mean `metric:revenue`"),
        (
            "library:common:table:common.public.contry",
            "did you mean `library:common:table:common.public.country`",
        ),
    ],
)
def test_a_wrong_root_gets_the_nearest_right_one(selector, message):
    with pytest.raises(BadRequest, match=message):
        sales().lineage(selector)


def test_an_external_object_can_be_read_and_a_change_there_is_seen():
    engine = sales()
    code = engine.get("library:common:column:common.public.country.code")
    assert (code["read_only"], code["anchor"]["path"]) == (True, "../common/countries.lineage")
    before = engine.fingerprint()
    macro = (SALES / "../common/tidy_code.yaml").read_bytes()
    engine.update_external("../common", {"tidy_code.yaml": macro.replace(b"UPPER", b"LOWER")})
    assert engine.fingerprint() != before
    engine.update_external(
        "../common", {"countries.lineage": None, "tidy_code.yaml": macro + b"x: 1"}
    )
    assert [found.code for found in engine.diagnostics()] == ["unknown-key", "unknown-object"]
    engine.refuse_external("../common", "does not exist")
    [found] = engine.diagnostics()
    assert (found.span.path, found.message) == ("winze.yaml", "`../common` does not exist")


def test_what_a_librarys_or_a_siblings_column_feeds():
    engine = sales()
    code = "library:common:column:common.public.country.code"
    assert rows(engine, code)[-1] == (3, "mart/orders", "column:gold.mart_orders.country")
    assert rows(engine, "model:./sources/erp:table:erp.dbo.party") == [(1, "contact_email", "table:crm.public.contact")]  # fmt: skip
    with pytest.raises(BadRequest, match="only its own model"):
        engine.lineage(code, "upstream")


@pytest.mark.parametrize(
    "folder, path, before, after, line, needed_in",
    [
        ("../common", "countries.lineage", "column code", "colum code", 4, "legacy.lineage"),
        ("../common", "countries.lineage", "table country", "tabel country", 3, "legacy.lineage"),
        ("../common", "tidy_code.yaml", "{code: string}", "{code: strng}", 7, "orders.yaml"),
        ("../common", "tidy_code.yaml", "ref: tidy_code", "ref: tidy_code: x", 2, "orders.yaml"),
        ("../common", "tidy_code.yaml", "TRIM(:code))", "TRIM(:code)", 8, "orders.yaml"),
        ("../common", "tidy_code.yaml", "UPPER", "UPER", 8, "orders.yaml"),
        ("sources/erp", "erp.lineage", "column mail", "colum mail", 5, "legacy.lineage"),
    ],
)
def test_an_error_in_another_models_file_is_shown_there(
    folder, path, before, after, line, needed_in
):
    engine = sales()
    assert engine.errors() == []
    engine.update_external(
        folder, encoded({path: (SALES / folder / path).read_text().replace(before, after)})
    )
    [found] = engine.errors()
    assert (found.span.path, found.span.line) == (f"{folder}/{path}", line)
    assert (found.related[-1].span.path, after in found.source_line) == (needed_in, True)


def test_a_table_that_is_read_whole_must_be_readable_whole():
    ends = "target target crm schema public table contact source library common target common schema public table country"
    engine = sales(**{"load.lineage": f"mapping load {{ {ends} }}"})
    text = (SALES / "../common/countries.lineage").read_bytes()
    engine.update_external(
        "../common", {"countries.lineage": text.replace(b"column name", b"colum name")}
    )
    assert [(e.span.path, e.span.line) for e in engine.errors()] == [
        ("../common/countries.lineage", 5)
    ]


def test_a_librarys_error_that_nothing_here_needs_is_not_ours():
    engine = sales(
        **{"orders.yaml": (SALES / "orders.yaml").read_text().replace("tidy_code@1", "nosuch@1")}
    )
    engine.update_external("../common", {"other.lineage": b"target {"})
    assert [found.span.path for found in engine.errors()] == ["orders.yaml"]


def test_a_lineage_file_may_add_to_bronze_and_not_to_what_the_specs_build():
    table = "target warehouse { schema %s { table %s { column extra int } } }"
    engine = sales(**{"more.lineage": table % ("bronze", "webshop__orders")})
    columns = engine.get("table:warehouse.bronze.webshop__orders")["columns"]
    assert [column["name"] for column in columns] == ["body", "extra", "id"]
    engine = sales(**{"more.lineage": table % ("silver", "order")})
    assert [found.code for found in engine.diagnostics()] == ["duplicate-name"]


def declared(tables, mappings):
    def endpoint(node):
        return f"target a schema s table t{node[0]}" + "".join(f" column c{c}" for c in node[1:])

    blocks = "".join(
        f"table t{table} {{ column c0 int column c1 int }}\n" for table in range(tables)
    )
    text = f"target a {{ schema s {{\n{blocks}}} }}\n"
    for name, (target, sources) in mappings.items():
        lines = [f"target {endpoint(target)}", *(f"source {endpoint(s)}" for s in sources)]
        text += f"mapping {name} {{ {' '.join(lines)} }}\n"
    return engine_of({"a.lineage": text})


def selector_of(node):
    return f"column:a.s.t{node[0]}.c{node[1]}" if node[1:] else f"table:a.s.t{node[0]}"


def naive_rows(mappings, starts, direction, by_table, max_depth):
    """Follows every walk, one length at a time."""
    links = [
        (name, position, *(end[: 1 if by_table else 2] for end in (target, source)))
        for name, (target, sources) in mappings.items()
        for position, source in enumerate(sources)
        if by_table or target[1:]
    ]
    arrivals, ends = defaultdict(list), set(starts)
    for depth in range(1, 20):
        steps = [(n, p, *((t, s) if direction == "upstream" else (s, t))) for n, p, t, s in links]
        steps = [step for step in steps if step[2] in ends]
        for name, position, nearer, further in steps:
            arrivals[name, further].append((depth, position, nearer))
        ends = {step[3] for step in steps}
    found = sorted(
        (min(ways)[0], name, min(ways)[1], node) for (name, node), ways in arrivals.items()
    )
    return [
        {
            "depth": depth,
            "direction": direction,
            "mapping": name,
            "object": selector_of(node),
            "via": sorted({selector_of(n) for d, _, n in arrivals[name, node] if d == depth}),
        }
        for depth, name, _, node in found
        if depth <= max_depth
    ], any(depth > max_depth for depth, *_ in found)


@pytest.mark.parametrize("seed", range(30))
def test_a_query_equals_a_naive_search_on_a_random_graph_with_cycles(seed):
    rng = random.Random(seed)
    tables, columns = [(t,) for t in range(6)], [(t, c) for t in range(6) for c in range(2)]
    mappings = {}
    for number in range(rng.randrange(4, 16)):
        nodes = rng.choice([tables, columns, columns])
        mappings[f"m{number}"] = rng.choice(nodes), rng.sample(nodes, rng.randint(1, 3))
    engine = declared(6, mappings)
    for root in rng.sample(tables + columns, 6):
        for level, max_depth in (("table", 99), ("column", 99), ("table", 1), ("column", 2)):
            starts = (
                [root[:1]] if level == "table" else [c for c in columns if c[: len(root)] == root]
            )
            up, down = (
                naive_rows(mappings, starts, direction, level == "table", max_depth)
                for direction in ("upstream", "downstream")
            )
            result = engine.lineage(selector_of(root), "both", level, max_depth, direct_only=True)
            assert (result["rows"], result["truncated"]) == (up[0] + down[0], up[1] or down[1])
            whole = engine.lineage(selector_of(root), "both", level, max_depth)["rows"]
            assert [row for row in whole if "indirect" not in row] == result["rows"]
        assert_lineage_is_reach(engine, selector_of(root))


def assert_lineage_is_reach(engine, root):
    graph = engine.graph()
    starts = {root, *graph.columns_of(root)}
    for direction in ("upstream", "downstream"):
        found = engine.lineage(root, direction, "column")["rows"]
        objects = {row["object"] for row in found}
        objects |= {column for table in objects for column in graph.columns_of(table)}
        assert objects - starts == graph.reach([root], direction).keys() - starts
        depths = {(start, 0) for start in starts} | {(row["object"], row["depth"]) for row in found}
        assert all((nearer, row["depth"] - 1) in depths for row in found for nearer in row["via"])


def test_a_lattice_a_thousand_deep_costs_its_edges():
    layers = {f"m{t}_{c}": ((t + 1, c), [(t, 0), (t, 1)]) for t in range(1000) for c in range(2)}
    result = declared(1001, layers).lineage("column:a.s.t1000.c0", "upstream", None, 1000)
    assert (len(result["rows"]), result["rows"][-1]["depth"], result["truncated"]) == (
        3998,
        1000,
        False,
    )


def test_every_edge_is_between_tables_that_its_declaration_is_known_to_touch():
    every_key = (Path(__file__).parent / "every_key.yaml").read_text()
    examples = (files_in(folder) for folder in EXAMPLES.iterdir() if folder.is_dir())
    for index in (engine_of(files).graph().index for files in (every_key, *examples)):
        for key in index.sites:
            if touched := tables_touched(index, key):
                assert edges_of(index, key).into.keys() <= set(touched.targets)
                assert edges_of(index, key).out_of.keys() <= set(touched.sources)
