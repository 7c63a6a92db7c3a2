import html
import io
import itertools
import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import msgspec
import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.daemon.report_readers import READERS, Page, table_of
from tests.support import ROOT, engine_of
from winze_daemon.render.lineage import DRAWINGS, REPORTS, folding, layout, svg
from winze_engine import BadRequest
from winze_protocol.messages import Lineage, LineageRow
from winze_selectors import Ref

AWKWARD = [
    *("=1+1", "+1", "-1", "@SUM(A1)", "{=1}", "'quoted", "007", "https://example.com"),
    *("P&L", "&amp;", "<script>alert(1)</script>", "<r>x</r>", "$rows", "{nb}", "_x0041_"),
    *("a|b", "a\\|b", "back\\", "`tick`", "*bold* _and_ [link](x)", 'say "hi", (twice)', "#35;"),
    *("café", "Łódź Ελλάδα Москва", "wide_" * 60, "w" * 4000),
]


def lineage_of(edges, root="a", **query):
    """Of tables joined by (source, target, mapping) edges."""
    place = "target db schema s table {}".format
    names = {root, *(name for edge in edges for name in edge[:2])}
    tables = "".join(f"table {json.dumps(name)} {{\n}}\n" for name in names)
    by_mapping = {}
    for source, target, mapping in edges:
        by_mapping.setdefault((mapping, target), []).append(f"source {place(json.dumps(source))}\n")
    mappings = "".join(
        f"mapping {json.dumps(mapping)} {{\ntarget {place(json.dumps(target))}\n{''.join(sources)}}}\n"
        for (mapping, target), sources in by_mapping.items()
    )
    engine = engine_of({"m.lineage": f"target db {{\nschema s {{\n{tables}}}\n}}\n{mappings}"})
    return msgspec.convert(engine.lineage(f"table:db.s.{root}", **query), Lineage)


def named(names):
    """Not by way of the engine, which refuses the worst of them."""
    root = "table:db.s.a"
    rows = [LineageRow("upstream", 1, str(Ref("db", "s", name)), name, [root]) for name in names]
    return Lineage(root, "both", "table", rows, truncated=False, version=1)


def chain(length):
    return lineage_of([(f"t{i}", f"t{i + 1}", f"m{i}") for i in range(length)], "t0")


def svg_texts(lineage):
    drawing = ElementTree.fromstring(svg.draw(lineage))
    return [element.text for element in drawing.iterfind(".//{*}text")]


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize("names", [AWKWARD, []], ids=["awkward", "empty"])
def test_names_stay_text(report, names):
    lineage = named(names)
    assert READERS[report](REPORTS[report].write(lineage)) == table_of(lineage.rows)


@pytest.mark.parametrize("report", REPORTS)
def test_controls_are_spelt_out(report):
    rows = READERS[report](REPORTS[report].write(named(["a\nb\x1b[0m\u202e"])))
    assert rows[1][3] == r"a\nb\x1b[0m\u202e"


def test_the_pdf_says_what_its_font_lacks():
    text = pypdf.PdfReader(io.BytesIO(REPORTS["lineage.pdf"].write(named(["é顧"])))).pages[0]
    assert r"é\u9867" in text.extract_text()
    assert "the font lacks" in text.extract_text()


def test_a_name_too_long_for_excel_is_refused():
    with pytest.raises(BadRequest, match=r"use lineage\.csv"):
        REPORTS["lineage.xlsx"].write(named(["n" * 40_000]))


def test_the_page_loads_and_runs_nothing():
    tags = Page(REPORTS["lineage.html"].write(named(AWKWARD)).decode()).tags
    assert "svg" in dict(tags)
    assert not {"script", "link", "img", "r"} & dict(tags).keys()
    ids = {f"#{attributes.get('id')}" for _, attributes in tags}
    assert {attributes["href"] for tag, attributes in tags if tag == "a"} < ids


def test_the_same_result_gives_the_same_bytes():
    script = (
        "import sys, time_machine; from tests.daemon.test_reports import *\n"
        "with time_machine.travel(int(sys.argv[1]) * 10**9):\n"
        "    lineage = lineage_of([(s, t, t) for s, t in itertools.permutations('aébcd', 2)])\n"
        "    print([k.write(lineage) for k in REPORTS.values()], [d(lineage) for d in DRAWINGS.values()])"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, seed],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=ROOT,
        )
        for seed in "12"
    )
    assert first == second


def test_names_stay_text_in_diagrams():
    lineage = named(AWKWARD)
    labels = re.findall(r'-->\|"([^"|<>`*\[\]]*)"\|', DRAWINGS["mermaid"](lineage))
    assert {re.sub(r"#(\d+);", lambda m: chr(int(m[1])), text) for text in labels} == {*AWKWARD}
    labels = re.findall(r'-> n0 \[label=(".*")\]', DRAWINGS["dot"](lineage))
    assert {html.unescape(json.loads(text)) for text in labels} == {*AWKWARD}
    assert "<script>alert(1)</script>" in svg_texts(named(["<script>alert(1)</script>"]))


def test_the_tree_expands_an_object_once_at_its_least_depth():
    edges = [("a", "b", "1"), ("a", "c", "2"), ("b", "c", "2b"), ("c", "d", "3"), ("d", "a", "4")]
    assert DRAWINGS["tree"](lineage_of(edges, direction="downstream")).splitlines() == [
        "Downstream of table:db.s.a",
        "├─ table:db.s.b  [1]",
        "│  └─ table:db.s.c  [2b]  (expanded elsewhere)",
        "└─ table:db.s.c  [2]",
        "   └─ table:db.s.d  [3]",
        "      └─ table:db.s.a  [4]  (expanded elsewhere)",
        "",
        "4 objects downstream, at table level.",
    ]


def test_a_chain_a_thousand_deep_stays_readable():
    lineage = chain(1000)
    tree = DRAWINGS["tree"](lineage)
    assert re.findall(r"\[m(\d+)\]", tree) == [*map(str, range(1000))]
    assert max(map(len, tree.splitlines())) <= 80
    assert svg_texts(lineage)[-2:] == ["992 more", "at depth 9 or more"]


def test_a_wide_result_is_folded():
    texts = svg_texts(named([f"n{i}" for i in range(500)]))
    assert "489 more" in texts
    assert len(texts) < 60


def test_a_mapping_within_the_root_is_drawn_once_and_the_right_way():
    net, total = "column:db.s.t.net", "column:db.s.t.total"
    rows = [
        LineageRow("upstream", 1, net, "m", [total]),
        LineageRow("downstream", 1, total, "m", [net]),
    ]
    graph = folding.fold(Lineage("table:db.s.t", "both", "column", rows, False, 1))
    (line,) = layout.lay_out(graph, lambda node: (100, 40)).lines
    assert (line.source.name, line.target.name, line.mappings) == (net, total, ["m"])


def test_many_to_many_meets_in_a_junction():
    edges = [("a", name, f"to {name}") for name in "bcd"]
    lineage = lineage_of(edges + [(source, target, target) for source in "bcd" for target in "xyz"])
    rows = [msgspec.structs.replace(r, mapping="step") if r.depth == 2 else r for r in lineage.rows]
    drawing = svg.draw(msgspec.structs.replace(lineage, rows=rows))
    assert (drawing.count('class="junction"'), drawing.count('class="arrow"')) == (1, 9)


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=120, unique=True))
def test_any_graph_is_laid_out_from_left_to_right_without_overlap(pairs):
    lineage = lineage_of([(f"t{a}", f"t{b}", f"m{b}") for a, b in pairs], "t0")
    placed = layout.lay_out(folding.fold(lineage), lambda node: (100, 40))
    for one, other in itertools.combinations(placed.boxes.values(), 2):
        assert abs(one.x - other.x) > 100 or abs(one.y - other.y) > 40
    for line in placed.lines:
        assert [x for x, _ in line.points] == sorted(x for x, _ in line.points)
    assert svg_texts(lineage)
