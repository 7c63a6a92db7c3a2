import pytest

import winze
from tests.daemon.support import save, snapshot
from winze.cli import main

UNTIDY = "target   {} {{\nschema s {{ # kept\n table t {{\ncolumn c string\n}}\n}}\n}}".format
TIDY = "target {} {{\n  schema s {{  # kept\n    table t {{\n      column c string\n    }}\n  }}\n}}\n".format


@pytest.fixture
def fmt(capsys):
    return lambda *options: (main(["fmt", "model", *options]), *capsys.readouterr())


def test_check_lists_what_fmt_then_rewrites(fmt, model):
    save(model / "a.lineage", UNTIDY("a"))
    save(model / "b.lineage", TIDY("b"))
    before = snapshot(model)
    assert fmt("--check") == (1, "model/a.lineage\n", "1 file to format\n")
    assert snapshot(model) == before
    assert fmt() == (0, "model/a.lineage\n", "1 file formatted\n")
    assert snapshot(model) == before | {"a.lineage": TIDY("a").encode()}
    assert fmt("--check") == (0, "", "0 files to format\n")


def test_a_link_and_a_mode_are_kept(fmt, model, tmp_path):
    save(real := tmp_path / "real.txt", UNTIDY("a"))
    real.chmod(0o640)
    (model / "a.lineage").symlink_to(real)
    fmt()
    assert (model / "a.lineage").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == (TIDY("a"), 0o640)


def test_a_file_with_mistakes_is_reported_and_left_alone(fmt, model):
    save(model / "a.lineage", UNTIDY("a"))
    save(model / "b.lineage", "target   b {\n  tabel t\n}\n")
    status, out, err = fmt()
    assert (status, out) == (1, "model/a.lineage\n")
    assert "--> model/b.lineage:2:3" in err
    assert "model/b.lineage has mistakes" in err
    assert (model / "b.lineage").read_text() == "target   b {\n  tabel t\n}\n"


def test_libraries_and_siblings_are_never_written(fmt, model, tmp_path):
    save(model / "winze.yaml", "libraries: {inside: vendor, beside: ../lib, around: ..}")
    theirs = [model / "vendor/a.lineage", tmp_path / "lib/b.lineage", model / "sibling/c.lineage"]
    for path in theirs:
        save(path, UNTIDY(path.stem))
    (model / "link.lineage").symlink_to(theirs[1])
    end = "target c schema s table t"
    save(model / "m.lineage", f'mapping m {{\ntarget {end}\nsource model "sibling" {end}\n}}\n')
    assert fmt()[:2] == (0, "model/m.lineage\n")
    assert [path.read_text() for path in theirs] == [*map(UNTIDY, "abc")]


def test_a_text_needs_no_model():
    with winze.connect() as client:
        assert client.format_text(UNTIDY("a")) == TIDY("a")
        assert client.format_text("target {") is None
