"""What plan, lineage, the editor and merge know of archives and versions."""

from unittest.mock import Mock

import pytest

from tests.engine.test_editing import applied, labels, position
from tests.engine.test_merge import edited, merged
from tests.engine.test_plan import MODEL, classes, moved, plan
from tests.money import sales
from tests.support import codes, engine_of
from tests.targets.small_models import entity, mapping
from winze_engine import BadRequest
from winze_engine.model import losses

KEPT = "materialization: incremental_by_key"
QUARANTINE = "quarantine: {retention: 1d}"
COVERS = "erase_covers: {first: [id='1']}"
REDACTING = "quarantine: {retention: 1d, redact: [$.card]}"


def orders(keys=KEPT, source="", name="shop", read="{from: $.n}"):
    return (
        f"sources_version: 1\nsources: {{{name}: {{{source}}}}}\n"
        + entity("order", "n: {type: int}", keys)
        + mapping(name, "order", f"n: {read}")
    )


def changes(old, new):
    found = engine_of(new).plan(engine_of(old))["changes"]
    return {change["subject"]: (change["class"], change["detail"]) for change in found}


@pytest.mark.parametrize(
    "old, new, severity, says",
    [
        (orders(), orders(""), "breaking", "hides the rows"),
        (orders(""), orders(), "additive", "materialization"),
        (orders("scd: type2"), orders(), "breaking", "hides all but the current"),
        (orders("scd: type2"), orders(""), "breaking", "hides the rows"),
        (orders(), orders("scd: type2, " + KEPT), "breaking", "`valid_to IS NULL`"),
        (orders("scd: type2, " + KEPT), orders("scd: type2"), "additive", "materialization"),
        (orders(), orders(KEPT + ", erase: [id = '1']"), "breaking", "`id = '1'` from the archive"),
        (orders(KEPT + ", erase: [id = '1']"), orders(), "restating", "no longer erases"),
        (orders(f"{KEPT}, {QUARANTINE}"), orders(f"{KEPT}, {REDACTING}"), "breaking", "erases those"),
        (orders(), orders(f"{KEPT}, {REDACTING}"), "breaking", "erases those"),
        (orders(f"{KEPT}, {REDACTING}"), orders(f"{KEPT}, {QUARANTINE}"), "additive", "redact"),
        (orders(QUARANTINE), orders(REDACTING), "additive", "redact"),
        (orders(), orders(source="deleted_when: absent"), "breaking", "hides their history"),
        (orders(source="deleted_when: absent"), orders(), "restating", "no longer deletes"),
        (orders(""), orders("", "deleted_when: absent"), "additive", "now deletes"),
        (orders(), orders(source="loaded_at: $.at"), "restating", "dated and told apart"),
        (orders(""), orders("", "loaded_at: $.at"), "additive", "dated and told apart"),
        (orders(), orders(source="arrival_lag: 2d"), "additive", "`48h`"),
        (orders(), orders(source="renamed_from: till"), "restating", "archived as `till`"),
        (orders(source="renamed_from: till"), orders(), "additive", "former name"),
        (orders(), orders(read="{from: [$.n, $.m]}"), "restating", "`$.n` or `$.m`, not `$.n`, in its archived"),
        (orders(), orders() + "older_rows_lack: [$.n]", "additive", "`n` as NULL"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)  # fmt: skip
def test_a_change_says_what_it_does_to_history(old, new, severity, says):
    [(found, detail)] = changes(old, new).values()
    assert found == severity
    assert says in detail


def test_moving_a_table_loses_no_history_and_moving_the_archive_does():
    def moving(settings, keys=KEPT):
        [change] = changes(orders(keys), {"m.yaml": orders(keys), "winze.yaml": settings}).values()
        return change[0], "history" in change[1]

    assert changes(orders(), orders(KEPT + ", table: sale")) == {
        "entity/order": ("breaking", "is stored as `silver.sale`, not `silver.order`")
    }
    assert moving("schemas: {silver: core}") == ("breaking", False)
    assert moving("schemas: {archive: attic}") == moving("database: dw") == ("breaking", True)
    assert moving("schemas: {archive: attic}", QUARANTINE) == ("breaking", True)
    assert moving("schemas: {archive: attic}", "") == ("additive", False)
    assert moving("database: dw", "") == ("breaking", False)


@pytest.mark.parametrize(
    "schemas", ["{archive: Gold}", "{silver: winze_archive}", "{archive: a.b}"]
)
def test_the_archive_has_a_schema_of_its_own(schemas):
    expected = "bad-name" if "." in schemas else "name-clash"
    assert codes({"m.yaml": orders(), "winze.yaml": f"schemas: {schemas}"}) == [expected]


@pytest.mark.parametrize("table", ["", ", table: shop"])
@pytest.mark.parametrize("is_declared", [True, False])
def test_a_source_is_renamed_with_all_that_reads_it(table, is_declared):
    def files(text, name):
        step = (
            "---\nmanifest_version: 1\nref: ids\nversion: 1\nkind: sql_model\ndeterminism: pure\n"
            "runtime_lock: x\ninputs: {given: {}}\nbody: SELECT id FROM :given\n"
            "outputs: {ids: {key: [id], produces: {id: {type: string}}}}\n---\nsteps_version: 1\n"
            f"steps: [{{use: ids@1, inputs: {{given: bronze.{name}}}, outputs: {{ids: ids}}}}]"
        )
        return text + step

    old = orders() if is_declared else orders().partition("---")[2]
    found = changes(
        files(old, "shop"), files(orders(source="renamed_from: shop" + table, name="web"), "web")
    )
    assert {subject: change[0] for subject, change in found.items()} == {
        "source/web": "rename",
        "mapping/order.web": "rename",
    }


def test_a_rename_hides_no_other_change():
    found = changes(orders(), orders(KEPT, "renamed_from: shop, schema: x", "web", "{from: $.m}"))
    assert [change[0] for change in found.values()] == ["restating", "restating"]
    other = entity("other", "n: {type: int}")
    renamed = orders(source="renamed_from: shop", name="web") + other + mapping("x", "other", "")
    found = changes(orders() + other + mapping("shop", "other", ""), renamed)
    assert "removes the source `shop`" in found["mapping/other.shop"][1]


def test_a_source_that_leaves_an_incremental_entity_hides_its_rows():
    severity, detail = changes(orders(), orders(name="web"))["mapping/order.shop"]
    assert severity == "breaking"
    assert "hides its archived rows" in detail and "`renamed_from`" in detail


def test_a_new_reader_that_redacts_an_archived_source_is_breaking():
    more = entity("copy", "n: {type: int}", REDACTING) + mapping("shop", "copy", "")
    assert changes(orders(), orders() + more)["mapping/copy.shop"][0] == "breaking"
    assert changes(orders(""), orders("") + more)["mapping/copy.shop"][0] == "additive"


def test_a_join_that_reads_another_version_restates_its_columns():
    found = plan("as_of: joined", "reading: current")
    assert classes(found) == {"mart/members": "restating"}
    assert "column:gold.mart_members.then_tier" in moved(found)
    assert "column:gold.mart_members.now_tier" not in moved(found)


def test_lineage_has_every_path_and_what_dates_a_version():
    def upstream(text, column):
        rows = engine_of(text).lineage(
            f"column:warehouse.silver.{column}", "upstream", direct_only=True
        )["rows"]
        return {row["object"].removeprefix("column:warehouse.") for row in rows}

    assert upstream(MODEL, "member.tier") == {"bronze.crm.tier", "bronze.crm.band"}
    assert upstream(MODEL, "member.valid_from") == {"bronze.crm.synced"}
    dated = MODEL.replace("scd: type2", "scd: type2\n    dedupe: {keep: latest_by, field: joined}")
    assert upstream(dated, "member.valid_to") == {"silver.member.joined", "bronze.crm.joined"}
    assert "column:silver.member.valid_to" in moved(plan("$.band", "$.rank"))


def test_each_key_is_described():
    get = engine_of(MODEL).get
    assert get("entity/member").items() >= {"scd": "type2", "erase": ["member_no = 'm42'"]}.items()
    assert get("column:warehouse.silver.member.valid_to")["type"] == "timestamp"
    assert get("source/crm").items() >= {"renamed_from": "old_crm", "arrival_lag_hours": 72}.items()
    assert get("source/roster")["deleted_when"] == "absent"
    reader = get("mapping/member.crm")
    assert reader["older_rows_lack"] == ["$.mentor"]
    assert reader["fields"][-1]["from"] == ["$.tier", "$.band"]
    mart = get("mart/members")
    assert [mart["reading"], mart["joins"][0]["as_of"], mart["joins"][1]["reading"]] == [
        "current",
        "joined",
        "current",
    ]


def test_the_editor_completes_finds_and_renames():
    text = MODEL.replace("arrival_lag: 3d", "columns: {synced: any, member: any, tier: any, band: any, mentor: any, joined: any}")  # fmt: skip
    engine = engine_of(text)
    editor = engine.editor()
    for marked, expected in [
        ('erase: ["me|mber_no', ["member_no"]),
        ("as_of: joi|ned", ["joined", "then_joined", "now_joined"]),
        ("deleted_when: ab|sent", ["absent"]),
        ("older_rows_lack: [$.men|tor]", ["$.mentor"]),
        ("[$.tier, $.b|and]", ["$.band"]),
        ("    reading: c|urrent", ["current"]),
    ]:
        assert labels(engine, "model.yaml", text, marked) == expected
    for marked, declared in [("$.b|and", " |band: any"), ("[$.men|tor]", " |mentor: any")]:
        span = editor.definition("model.yaml", *position(text, marked))
        assert (span.line, span.column) == position(text, declared)
    facts = "scd: `type2` · erase: `member_no = 'm42'` · opening_keys_match: `true`"
    assert facts in editor.hover("model.yaml", *position(text, "target: mem|ber"))[0]
    for field, expected in (
        ("member_no", "erase: [\"other = 'm42'\"]"),
        ("joined", "as_of: other"),
    ):
        renamed = applied(engine, editor.rename(f"field/member.{field}", "other"))["model.yaml"]
        assert expected in renamed
        assert set(classes(engine_of(renamed).plan(engine)).values()) == {"rename"}
    with pytest.raises(BadRequest, match="is taken"):
        editor.rename("field/member.joined", "valid_from")


def test_two_branches_erase_other_keys_but_do_not_both_order_the_paths():
    ours = [("'m42'\"", "'m42'\", member_no = 'a'"), ("[$.mentor]", "[$.mentor, $.tier]")]
    theirs = [("'m42'\"", "'m42'\", member_no = 'b'"), ("[$.mentor]", "[$.mentor, $.joined]")]
    text, conflicts = merged("model.yaml", MODEL, edited(MODEL, *ours), edited(MODEL, *theirs))
    assert conflicts == []
    assert len(engine_of(text).get("entity/member")["erase"]) == 3
    assert len(engine_of(text).get("mapping/member.crm")["older_rows_lack"]) == 3
    paths = (edited(MODEL, ("$.band]", f"$.band, $.{name}]")) for name in "ab")
    assert merged("model.yaml", MODEL, *paths)[1] == ["mapping/member.crm.fields.tier.from"]


def chain_of_entities(erase="id = '1'", middle="", last=""):
    """`first` erases, `middle` reads it, and `last` keeps what `middle` has published."""
    sources = "sources_version: 1\nsources: {firsts: {entity: first}, middles: {entity: middle}}\n"
    links = [("src", "first", f'{KEPT}, erase: ["{erase}"]'), ("firsts", "middle", middle), ("middles", "last", last)]  # fmt: skip
    return sources + "".join(
        entity(name, "", keys) + mapping(source, name, "") for source, name, keys in links
    )


@pytest.mark.parametrize(
    "keys, refused",
    [
        ({"last": KEPT}, "last"),
        ({"middle": KEPT, "last": KEPT}, "last"),
        ({"erase": "_load_id = '1'", "middle": KEPT}, "middle"),
        ({"middle": KEPT}, None),
        ({"last": f"{KEPT}, erase: [id = '1']"}, None),
        ({"last": f"{KEPT}, erase: []"}, "last"),
        ({"last": f"{KEPT}, erase: [id = '2']"}, "last"),
        ({"last": f"{KEPT}, {COVERS}"}, None),
        ({"last": f"{KEPT}, {COVERS}", "erase": "id = '2'"}, "last"),
        ({"middle": f"{KEPT}, erase: [id = '2']", "last": KEPT}, "last"),
        ({"middle": f"{KEPT}, {COVERS}", "last": KEPT}, "last"),
        ({"middle": f"{KEPT}, erase: [id = '1']", "last": KEPT}, None),
    ],
)
def test_an_archive_that_an_erasure_cannot_reach_is_refused(keys, refused):
    found = [(one.code, one.message) for one in engine_of(chain_of_entities(**keys)).diagnostics()]
    message = f"`first` erases rows, and `{refused}` would keep what was made from them"
    assert found == ([("uncovered-erasure", message)] if refused else [])


def test_so_is_one_that_redacts_what_the_erasure_names():
    rule = "m: {from: $.n, quality: [{rule: range, min: 1, on_fail: quarantine}]}"
    redacting = f"{KEPT}, quarantine: {{retention: 30d, redact: [$.ID]}}"
    model = (
        "sources_version: 1\nsources: {firsts: {entity: first}}\n"
        + entity("first", "n: {type: int}", f"{KEPT}, erase: [id = '1']")
        + mapping("src", "first", "n: {from: $.n}")
        + entity("last", "m: {type: int}", redacting)
        + mapping("firsts", "last", rule).replace("$.id", "$.n")
    )
    [found] = engine_of(model).diagnostics()
    assert found.message == "`first` erases rows, and `last` would keep what was made from them"


@pytest.mark.parametrize(
    "path, keys, below, refused",
    [
        ("$.id", "", "", None),
        ("$.other", "", "", "no field of `beside` reads alike"),
        ("$.other", COVERS, "", None),
        ("$.other", COVERS, KEPT, "`last` would keep"),
        ("$.id", "", KEPT, "`last` would keep"),
    ],
)
def test_so_is_an_entity_of_the_same_source_or_below_that(path, keys, below, refused):
    model = (
        "sources_version: 1\nsources: {besides: {entity: beside}}\n"
        + entity("first", "", f"{KEPT}, erase: [id = '1']")
        + mapping("src", "first", "")
        + entity("beside", "", f"{KEPT}, {keys}")
        + mapping("src", "beside", "").replace("$.id", path)
        + entity("last", "", below)
        + mapping("besides", "last", "")
    )
    found = [refused in one.message for one in engine_of(model).diagnostics()]
    assert found == ([True] if refused else [])


@pytest.mark.parametrize(
    "erase, sources, is_refused",
    [("id = '1'", "a", True), ("id = '1'", "ab", False), ("_source <> 'a'", "ab", True)],
)
def test_so_is_one_whose_sources_are_not_all_erased_from_alike(erase, sources, is_refused):
    model = entity("first", "", f'{KEPT}, erase: ["{erase}"]') + entity("beside", "", KEPT)
    model += "".join(mapping(source, "first", "") for source in sources)
    model += mapping("a", "beside", "") + mapping("b", "beside", "")
    found = ["which of its sources" in one.message for one in engine_of(model).diagnostics()]
    assert found == [True] * is_refused


@pytest.mark.parametrize(
    "twin, keys, is_refused",
    [
        ("table: src", KEPT, True),
        ("table: src", f"{KEPT}, erase: [id = '1']", False),
        ("table: src", "", False),
        ("table: src, schema: elsewhere", KEPT, False),
    ],
)
def test_so_is_one_that_reads_the_same_table_as_another_source(twin, keys, is_refused):
    model = f"sources_version: 1\nsources: {{twin: {{{twin}}}}}\n"
    model += entity("first", "", f"{KEPT}, erase: [id = '1']") + mapping("src", "first", "")
    model += entity("beside", "", keys) + mapping("twin", "beside", "")
    found = ["`beside` would keep" in one.message for one in engine_of(model).diagnostics()]
    assert found == [True] * is_refused


@pytest.mark.parametrize("source, path", [("src", "$.other"), ("twin", "$.id")])
def test_two_entities_that_erase_other_rows_of_one_table_are_both_refused(source, path):
    model = "sources_version: 1\nsources: {twin: {table: src}}\n"
    model += entity("first", "", f"{KEPT}, erase: [id = '1']") + mapping("src", "first", "")
    model += entity("beside", "", f"{KEPT}, erase: [id = '2']")
    model += mapping(source, "beside", "").replace("$.id", path)
    assert [one.message.split()[0] for one in engine_of(model).diagnostics()] == [
        "`beside`",
        "`first`",
    ]


def below_a_full_entity(keys, read="{from: $.id}", erase="id = '1'"):
    """`last` calls its key `code`."""
    last = entity("last", "", f"{KEPT}, {keys}") + mapping("fulls", "last", "")
    return (
        "sources_version: 1\nsources: {fulls: {entity: whole}}\n"
        + entity("first", "", f"{KEPT}, erase: [{erase}]")
        + mapping("src", "first", "")
        + entity("whole", "")
        + mapping("src", "whole", "").replace("{from: $.id}", read)
        + last.replace("[id]", "[code]").replace("{id:", "{code:")
    )


@pytest.mark.parametrize(
    "keys, read, expected",
    [
        ("", "{from: $.id}", ["uncovered-erasure"]),
        ("erase: [code = '1']", "{from: $.id}", []),
        ("erase: [code = '1']", "{from: $.other}", ["uncovered-erasure"]),
        ("erase: [code = '1']", "{from: $.id, transform: [upper]}", ["uncovered-erasure"]),
        (f"erase: [code = 'a'], {COVERS}", "{from: $.other}", []),
        ("erase: [cod = '1']", "{from: $.id}", ["unknown-column"]),
        ("erase: [code = '1']", "{from: $.id, transform: [uper]}", ["unknown-transform"]),
        (COVERS.replace("first", "frist"), "{from: $.id}", ["unknown-name"]),
        (COVERS.replace("id", "di"), "{from: $.id}", ["unknown-column"]),
    ],
)
def test_so_is_one_below_a_full_entity_of_the_same_source(keys, read, expected):
    assert codes(below_a_full_entity(keys, read)) == expected


def below_a_step(input):
    return below_a_full_entity("erase: [code = '1']").replace("entity: whole", "entity: ids") + (
        "---\nmanifest_version: 1\nref: ids\nversion: 1\nkind: sql_model\ndeterminism: pure\n"
        "runtime_lock: x\ninputs: {given: {}}\nbody: SELECT id FROM :given\n"
        "outputs: {ids: {key: [id], produces: {id: {type: string}}}}\n---\nsteps_version: 1\n"
        f"steps: [{{use: ids@1, inputs: {{given: {input}}}, outputs: {{ids: ids}}}}]"
    )


def test_so_is_one_below_a_step_of_the_same_source():
    model = below_a_step("bronze.src")
    assert codes(model) == ["uncovered-erasure"]
    assert codes(model.replace("erase: [code = '1']", COVERS)) == []


@pytest.mark.parametrize("input", ["bronze.wholes", "silver.whole"])
def test_or_of_the_entity_that_the_source_is(input):
    model = below_a_step(input).replace("sources: {", "sources: {wholes: {entity: whole}, ")
    model = model.replace("source: src\ntarget: first", "source: wholes\ntarget: first")
    assert codes(model) == ["uncovered-erasure"]
    assert codes(model.replace("erase: [code = '1']", COVERS)) == []


@pytest.mark.parametrize("fx, source", [(KEPT, "bank"), ("", "bank"), ("", "rates")])
def test_so_is_one_that_converts_at_rates_which_are_erased(fx, source):
    def model(keys):
        rates = sales.BUILT_RATES.replace("    grain:", f"    {fx}\n    grain:")
        erasing = entity("first", "", f"{KEPT}, erase: [id = '1']")
        erasing += mapping(source, "first", "").replace("$.id", "$.base")
        sources = "sources_version: 1\nsources: {rates: {entity: fx}}\n"
        return sources + sales.CATALOG + rates + erasing + sales.sales(keys=keys)

    def refused(keys):
        return ["`sale` would" in one.message for one in engine_of(model(keys)).diagnostics()]

    assert any(refused(KEPT))
    assert not any(refused("") + refused(f"{KEPT}\n    {COVERS}"))


def long_chain(length, first_reads="src"):
    sources = ", ".join(f"s{i}: {{entity: e{i}}}" for i in range(length))
    return f"sources_version: 1\nsources: {{{sources}}}\n" + "".join(
        entity(f"e{i}", "", "" if 0 < i < length - 1 else f"{KEPT}, erase: [id = '1']")
        + mapping(f"s{i - 1}" if i else first_reads, f"e{i}", "")
        for i in range(length)
    )


def test_an_edit_is_followed_down_a_chain_that_is_longer_than_the_stack():
    model = long_chain(600)
    engine = engine_of(model)
    for text, expected in (
        (model, []),
        (model.replace("id = '1'", "id = '2'", 1), ["uncovered-erasure"]),
        (long_chain(600, first_reads="s599"), ["cycle"]),
        (model, []),
    ):
        engine.update({"model.yaml": text.encode()})
        assert [one.code for one in engine.diagnostics()] == expected


def test_each_entity_of_a_chain_is_followed_once(monkeypatch):
    followed = Mock(wraps=losses._losses)
    monkeypatch.setattr(losses, "_losses", followed)
    assert codes(long_chain(30).replace("}, }\n", f"}}, {KEPT}, erase: [id = '1']}}\n")) == []
    assert 30 < followed.call_count < 90


@pytest.mark.parametrize(
    "place",
    ["schema: silver, table: first__reject", "schema: silver, table: whole__staged", "ref: first__staged"],
)  # fmt: skip
def test_so_is_one_that_reads_a_helper_table(place):
    def model(keys):
        return below_a_full_entity(keys).replace("entity: whole", place)

    assert codes(model("erase: [code = '1']")) == ["uncovered-erasure"]
    assert codes(model(COVERS)) == []


def test_the_refusal_lists_the_conditions_that_are_left():
    erase = "id = '1', id = '2', _load_id = '3'"
    [found] = engine_of(below_a_full_entity("erase: [code = '1']", erase=erase)).diagnostics()
    covers = """erase_covers: {first: ["_load_id = '3'", "id = '2'"]}"""
    assert covers in found.help
    assert codes(below_a_full_entity(f"erase: [code = '1'], {covers}", erase=erase)) == []


def test_a_full_entity_covers_nothing_for_those_below():
    assert "misplaced-key" in codes(chain_of_entities(middle=COVERS, last=KEPT))


def test_the_plan_and_the_editor_show_what_is_covered():
    before, text = below_a_full_entity("erase: [code = '1']"), below_a_full_entity(COVERS)
    after = before.replace("erase: [code = '1']", f"erase: [code = '1'], {COVERS}")
    [(subject, (severity, detail))] = changes(before, after).items()
    assert (severity, detail) == ("additive", "now has the erase covers `first: id='1'`")
    engine, name = engine_of(text), subject.removeprefix("entity/")
    hover, _ = engine.editor().hover("model.yaml", *position(text, f"target: |{name}"))
    assert "erase_covers: `first: id='1'`" in hover
    assert labels(engine, "model.yaml", text, "erase_covers: {fi|rst") == ["first"]


def test_a_rename_follows_a_field_into_erase_covers():
    engine = engine_of(below_a_full_entity(COVERS))
    renamed = applied(engine, engine.editor().rename("field/first.id", "other"))["model.yaml"]
    assert "erase_covers: {first: [other='1']}" in renamed
    assert codes(renamed) == []
