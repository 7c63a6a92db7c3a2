"""Files as people save them: the rows that each gives, and what is said of those it does not."""

import gzip
import io
import json
from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

from winze import RpcError
from winze_daemon.sandbox.files.options import Options, Unreadable
from winze_daemon.sandbox.files.reading import read

HEAD, BODY = "id,item,amount\n", "1,bolt,2.50\n2,nut,3.10\n"
CLEAN = HEAD + BODY
TABLE = [["id", "item", "amount"], ["1", "bolt", "2.50"], ["2", "nut", "3.10"]]
SHEET = [["id", "n"], [1, 5], [2, 6]]


@pytest.fixture
def table(tmp_path):
    """The names and then the rows, and the notes."""

    def table(data, name="a.csv", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        layout, rows = read(tmp_path / name, Options(**options), ())
        if layout.columns is None:
            return [json.loads(row.cells[0]) for row in rows], layout.notes
        cells = [[row.cells[p] for p in layout.columns if p < len(row.cells)] for row in rows]
        return [list(layout.columns.values()), *cells], layout.notes

    return table


def workbook(rows, change=lambda sheet: None, **other_sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, sheet_rows in {"Sheet": rows, **other_sheets}.items():
        sheet = book.active if name == "Sheet" else book.create_sheet(name)
        for row in sheet_rows:
            sheet.append(row)
    change(book.active)
    book.save(data)
    return data.getvalue()


def written_by_xlsxwriter(*result):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "twice"])
        sheet.write(1, 0, 4)
        sheet.write_formula(1, 1, "=A2*2", None, *result)
    return data.getvalue()


ORDINARY = {
    "mark_semicolons_crlf.csv": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "mixed_line_ends.CSV": CLEAN.replace("\n", "\r\n", 1).replace("0\n", "0\r", 1),
    "blank_rows.csv": "\n,,\n" + CLEAN.replace("\n", "\n  \n") + ",,\n",
    "stray_delimiters.csv": CLEAN.replace("\n", ",\n"),
    "sep_line.csv": "sep=|\n" + CLEAN.replace(",", "|"),
    "spaces.csv": CLEAN.replace(",", ", "),
    "spaces_and_quotes.csv": CLEAN.replace(",bolt", ', "bolt"'),
    "tabs.TSV": CLEAN.replace(",", "\t"),
    "bars.txt": CLEAN.replace(",", "|"),
    "packed.Csv.GZ": gzip.compress(CLEAN.encode(), mtime=0),
    "packed.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "text_cells.XLSX": workbook([[], *([None, *row] for row in TABLE)]),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_gives_the_clean_rows_without_a_word(table, name):
    assert table(ORDINARY[name], name) == (TABLE, [])


@pytest.mark.parametrize(
    "text, note",
    [
        ("Parts\n" + CLEAN, "line 1: left out as a title"),
        ("Parts,,\nAs of,2024-01-05,\n\n" + CLEAN, "lines 1 and 2: left out as a title"),
        ("Part,,\n" + CLEAN, "line 1: left out as a title"),
        ("Key,Details,\n" + CLEAN, "line 1: left out as a title"),
        (HEAD + ",,EUR\n" + BODY, "line 2: left out as a row of units"),
        (CLEAN.replace("2,nut", HEAD + "2,nut"), "line 3: left out as the header again"),
        (CLEAN + "Total,,5.60\n", "line 4: left out as totals"),
        (CLEAN + ",,5.60\n", "line 4: left out as totals"),
        (HEAD + "Total,,5.60\n" + BODY, "line 2: left out as totals"),
        (CLEAN + "\nConfidential\nPage 1\n", "lines 5 and 6: left out as a footer"),
        (CLEAN + "(2 rows)\n", "line 4: left out as a footer"),
        (CLEAN + "```\n", "line 4: left out as a footer"),
    ],
)
def test_what_is_no_data_is_left_out_and_named(table, text, note):
    rows, [said] = table(text)
    assert rows == TABLE
    assert said.startswith(note)


def test_subtotals_are_left_out_with_the_total(table):
    text = "area,n\nA,1\nB,2\nSubtotal,3\nC,4\nD,5\nSubtotal,9\nTotal,12\n"
    rows, notes = table(text)
    assert [row[0] for row in rows] == ["area", "A", "B", "C", "D"]
    assert [note.partition(":")[0] for note in notes] == ["line 8", "lines 4 and 7"]
    assert len(table(text, keep_all=True)[0]) == 8


def test_a_remark_under_a_column_of_names_is_a_footer(table):
    rows, [note] = table("name,n\nAnn Lee,1\nBob Ray,2\nSource: census,\n")
    assert len(rows) == 3
    assert note.startswith("line 4: left out as a footer")


@pytest.mark.parametrize(
    "text, note",
    [
        ("name,n\nTotal,7\nShell,5\nBP,5\n", "line 2: kept, but may be a row of totals"),
        ("id,qty\nA1,few\n2,1\n3,2\n", "line 2: kept, but may be a row of units"),
        ("name,qty\n,ask Bob\na,1\nb,2\n", "line 2: kept, but may be a row of units"),
        ("name,city,n\nAnn Lee,Rome,3\nBob Ray,Oslo,4\nCy Young\n", "line 4: too few cells"),
        ("id,name\n1,a\n2,b\n3,\n", None),
        ("note,id,n\na,1,5\nb,2,6\n,3,7\n", None),
        ("name,city,n\nAnn Lee,Rome,3\nBob Ray,Oslo,4\nCy Young,,\n", None),
        ("country,2023,2024\nPeru,1,2\nChad,3,4\n", None),
    ],
)
def test_a_row_that_only_looks_like_an_aside_is_kept(table, text, note):
    rows, notes = table(text)
    assert rows == [line.split(",") for line in text.splitlines()]
    assert [said[: len(note)] for said in notes] == ([note] if note else [])


@pytest.mark.parametrize(
    "text, options, names, note",
    [
        (",a\nx,1\n", {}, ["column_1", "a"], "column 1: no name"),
        ("id,Name,name\n1,a,b\n", {}, ["id", "Name", "name_2"], "column 3: the name of an earlier"),
        ('id,"net\namount"\n1,2\n', {}, ["id", "net amount"], ""),
        ("1,a\n", {"no_header": True}, ["column_1", "column_2"], ""),
        ("a,b\n1,2\n3,4\n", {"header_line": 2}, ["1", "2"], "line 1: left out as a title"),
        ("id name\n1 a\n2 b\n", {"header_line": 1}, ["id name"], "every line: read as one column"),
        ("Oslo,Norway\nLima,Peru\n", {}, ["Oslo", "Norway"], "line 1: taken for the header"),
        ("id name\n1 a\n", {"delimiter": " "}, ["id", "name"], ""),
    ],
)
def test_every_column_gets_a_name(table, text, options, names, note):
    rows, notes = table(text, **options)
    assert rows[0] == names
    assert [said[: len(note)] for said in notes] == ([note] if note else [])


def test_a_blank_line_in_a_lone_column_may_be_a_row(table):
    text = 'n\n1\n\n3\n""\n\n'
    rows, [note] = table(text)
    assert rows == [["n"], ["1"], ["3"]]
    assert note.startswith("lines 3 and 5: left out as blank")
    assert table(text, keep_all=True) == ([["n"], ["1"], [""], ["3"], [""]], [])


def test_a_quote_among_tabs_swallows_no_line(table):
    rows, _ = table('Parts\nid\tname\tn\n1\t"a\t2\n2\tb"\t3\n3\t"x" y\t4\n', "a.tsv")
    assert [row[1] for row in rows] == ["name", '"a', 'b"', '"x" y']
    assert table('id\tname\n1\t"two\nlines"\n', "a.tsv")[0][1] == ["1", "two\nlines"]


def test_ditto_marks_that_join_two_lines_are_mentioned(table):
    _, [note] = table('id,item,n\n1,bolt,2\n2,",3\n3,",4\n')
    assert note.startswith("line 3: quotes make one row")


def test_a_quote_within_a_cell_trims_no_other_cell(table):
    assert table('id,t\n1,"a, ""b"""\n2, x\n')[0][1:] == [["1", 'a, "b"'], ["2", " x"]]


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.json", '[{"id": 1},\n {"id": 2}]'),
        ("a.json", '{\n  "id": 1\n}\n{\n  "id": 2\n}'),
        ("a.NDJSON", '\ufeff{"id": 1}\r\n\r\n{"id": 2}\r\n'),
        ("a.txt", '{"id": 1}\n{"id": 2}'),
    ],
)
def test_json_is_a_list_or_one_object_after_another(table, name, text):
    assert table(text, name) == ([{"id": 1}, {"id": 2}], [])


AMBIGUOUS = [
    ("a.csv", "1,secret,2.50\n2,nut,3.10\n", "line 1 looks like data.*no_header"),
    ("a.csv", "1,secret,NA\n2,nut,3\n3,rod,4\n", "line 1 looks like data"),
    ("a.csv", "a@secret.example,few\nb@secret.example,3\n", "line 1 looks like data"),
    ("a.csv", "secret,Rome\nAnn,Oslo\nBob,Rome\n", "line 1 looks like data"),
    ("a.csv", "name,city,,\nsecret,Rome,b,c\nBob,Oslo,e,f\n", "line 1 could be a title.*header_line"),
    ("a.csv", "id,Sales,\n,net,gross\n1,3,4\n", "lines 1 and 2 each name.*header_line"),
    ("a.csv", CLEAN + "3,secret,1,5\n", "line 4: more cells.*quote"),
    ("a.csv", CLEAN + '3,"secret,1\n4,rod,2\n', "line 4 is not closed"),
    ("a.csv", CLEAN + "\ncode,secret,n\n7,a,1\n", "another table.*line 5.*keep_all"),
    ("a.csv", (CLEAN + "3,secreté,1\n").encode("cp1252"), "line 4 is not UTF-8.*encoding"),
    ("a.csv", CLEAN.encode("utf-16"), "line 1 is not UTF-8.*encoding"),
    ("a.csv", CLEAN + "3,secret\0,1\n", "line 4 holds a NUL"),
    ("a.csv", workbook(SHEET), "packed.*xlsx"),
    ("a.csv", "\n", "empty"),
    ("a.csv.gz", "secret", "not packed with gzip"),
    ("a.json", '[{"id": 1},\n {"secret": NaN}]', "line 2 has NaN"),
    ("a.json", '[{"id": 1},\n {"secret"}]', "not JSON at line 2"),
    ("a.jsonl", '{"id": 1}\n{"secret": 1\n{"id": 2}\n', "starts at line 2"),
    ("a.xlsx", "secret", "no workbook"),
    ("a.xlsx", workbook(SHEET, Other=SHEET), "several sheets.*`Sheet`, `Other`.*sheet"),
    ("a.xlsx", workbook([*SHEET, [3, "=A4*2"]]), "line 4, column 2 was never calculated"),
    ("a.xlsx", written_by_xlsxwriter(), "line 2, column 2 was never calculated"),
]  # fmt: skip


@pytest.mark.parametrize("name, data, message", AMBIGUOUS, ids=range(len(AMBIGUOUS)))
def test_an_ambiguous_file_gets_its_line_and_remedy_and_no_value(table, name, data, message):
    with pytest.raises(Unreadable, match=message) as raised:
        table(data, name)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0"])
def test_an_unknown_encoding_is_named(table, encoding):
    with pytest.raises(Unreadable, match="there is no encoding"):
        table(CLEAN, encoding=encoding)


def test_a_workbook_gives_what_its_cells_show(table):
    def dress(sheet):
        sheet["A2"].number_format, sheet["B2"].number_format = "00000", r"000\-00"

    cells = [1234, 1234, 0.1 + 0.2, True, date(2024, 1, 5), datetime(2024, 1, 5, 10, 30), time(9)]
    rows, _ = table(workbook([list("abcdefgh"), [*cells, "#DIV/0!"]], dress), "a.xlsx")
    times = ["2024-01-05", "2024-01-05 10:30:00", "09:00:00"]
    assert rows[1] == ["01234", "012-34", "0.3", "true", *times, "#DIV/0!"]
    assert table(written_by_xlsxwriter(8), "a.xlsx")[0][1] == ["4", "8"]


def test_a_cell_merged_down_is_in_each_of_its_rows(table):
    cells = [[], [None, "area", "n"], [None, "north", 1], [None, None, 2], [None, None, 4]]
    rows, [note] = table(workbook(cells, lambda sheet: sheet.merge_cells("B3:B4")), "a.xlsx")
    assert rows[1:] == [["north", "1"], ["north", "2"], ["", "4"]]
    assert note.startswith("line 4: a merged cell")


def test_a_sheet_that_is_not_read_is_named(table):
    def hide(sheet):
        sheet.parent["Old"].sheet_state = "hidden"

    data = workbook([["Read me"]], hide, Data=SHEET, Old=[["k", "v"], [7, 8]], Empty=[])
    rows, [note] = table(data, "a.xlsx")
    assert rows[0] == ["id", "n"]
    assert "`Sheet`, `Old` with {sheet}" in note
    assert table(data, "a.xlsx", sheet="old") == ([["k", "v"], ["7", "8"]], [])


def test_a_number_in_a_workbook_keeps_its_meaning_beside_text(init, rows):
    init("a.xlsx", workbook([["id", "rate", "price"], [1, 1.125, 1.125], [2, 2.5, "1.234,50"]]))
    assert rows("a") == [
        {"id": "1", "rate": "1.125", "price": "1.125"},
        {"id": "2", "rate": "2.500", "price": "1234.500"},
    ]


def test_preview_reads_a_file_as_init_was_told_to(client, init, rows, tmp_path):
    data = "Drinks\n1~café\n2~thé\n".encode("cp1252")
    with pytest.raises(RpcError, match=r"Menu.TXT: line 2 .* with `--encoding`"):
        init("Menu.TXT", data)
    assert not (tmp_path / "model").exists()
    made = init("Menu.TXT", data, encoding="cp1252", delimiter="~", no_header=True, header_line=2)
    assert made.notes[0] == "Menu.TXT, line 1: left out as a title"
    assert [row["column_2"] for row in rows("menu")] == ["café", "thé"]
    (tmp_path / "model/samples/menu.options.yaml").unlink()
    with pytest.raises(RpcError, match=r"`encoding: \.\.\.`.*\(in samples/menu.options.yaml\)"):
        rows("menu")
