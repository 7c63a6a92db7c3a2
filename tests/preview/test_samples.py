"""Which file is a sample, and how a preview reads it. tests/starting has more kinds of file."""

import gzip
import shutil

import pytest

from tests.preview.shop import MAPPING, ORDER, SAMPLE
from tests.support import EXAMPLES
from winze import RpcError

LINES = '{"id": 1, "email": "one@secret.example", "total": 10.00, "day": "2024-01-05"}\n{"id": 2, "email": "two@secret.example", "total": 2.75, "day": "2024-02-05"}\n'


@pytest.fixture
def preview(open_model):
    def preview(samples):
        files = {f"samples/{name}": data for name, data in samples.items()}
        return open_model({"order.yaml": ORDER, "web.yaml": MAPPING} | files).preview("order")

    return preview


def totals(shown):
    assert not shown.missing_paths
    return [row[-1] for row in shown.rows]


@pytest.mark.parametrize(
    "samples",
    [
        {"WEB.CSV": SAMPLE.replace("id,email", "ID , Email").replace("\n", ",\r\n", 2).encode()},
        {"web.jsonl": ("\ufeff" + LINES.replace("\n", "\r\n\r\n")).encode()},
        {"web.json.gz": gzip.compress(f"[{','.join(LINES.splitlines())}]".encode())},
        {
            "web.txt": SAMPLE.replace(",", "\t").encode("utf-16"),
            "web.options.yaml": "encoding: utf-16\ndelimiter: tab\nkeep_all: true",
        },
        {"web.csv": SAMPLE.encode("cp1252"), "web.options.yaml": "encoding: 1252"},
    ],
)
def test_an_untidy_file_gives_the_clean_rows(preview, samples):
    shown = preview(samples)
    assert (totals(shown), shown.notes) == (["10.00", "2.75"], [])


def test_a_row_that_is_left_out_is_named_with_the_option_that_keeps_it(preview):
    shown = preview({"web.csv": "Orders\n" + SAMPLE + "Total,,12.75,\n"})
    assert totals(shown) == ["10.00", "2.75"]
    title, total = shown.notes
    assert title.startswith("samples/web.csv, line 1: left out as a title")
    assert total.startswith("samples/web.csv, line 5: left out as totals")
    assert total.endswith("`keep_all: true` keeps every row (in samples/web.options.yaml)")


@pytest.mark.parametrize(
    "samples, cause",
    [
        ({"web.csv": SAMPLE + "3,secret,1,2,3\n"}, "samples/web.csv: line 4: more cells"),
        ({"web.parquet": "secret"}, "not Parquet"),
        ({"web.jsonl": ""}, "empty"),
        ({"web.jsonl": '{"id": 1, "*": 2}'}, "key `\\*`"),
        ({"web.jsonl": LINES + '{"secret": 1, "secret": 2}'}, "line 3 has one key twice"),
        ({"web.json": '[{"id": 1}, "secret"]'}, "item 2 is not one whole object"),
        ({"web.csv": SAMPLE, "web.tsv": SAMPLE}, "keep one"),
        ({"web.csv": SAMPLE, "web.options.yaml": "header: 2"}, "Its keys are encoding"),
    ],
)
def test_an_ambiguous_file_gets_its_cause_and_no_value(preview, samples, cause):
    with pytest.raises(RpcError, match=cause) as raised:
        preview(samples)
    assert "secret" not in str(raised.value)


def test_a_source_and_a_steps_output_of_one_name_have_a_sample_each(client, tmp_path):
    root = shutil.copytree(EXAMPLES / "identity", tmp_path / "model")
    (root / "old.yaml").write_text(
        (ORDER + "    ---" + MAPPING)
        .replace("\n    ", "\n")
        .replace("source: web", "source: customer")
    )
    (root / "samples/customer.csv").write_text(SAMPLE)
    model = client.open(root)
    [note] = model.preview("customer").notes
    assert note.endswith("add a file such as samples/steps/customer.csv")
    (root / "samples/steps").mkdir()
    (root / "samples/steps/customer.options.yaml").write_text("header_line: 2")
    (root / "samples/steps/customer.tsv").write_text(
        "Matches\ncanonical_id\tconfidence\tjoined_on\na\t1\t2024-01-15\n"
    )
    assert [row[0] for row in model.preview("customer", reveal=True).rows] == ["a"]
    assert totals(model.preview("order")) == ["10.00", "2.75"]
