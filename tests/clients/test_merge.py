"""The merge driver, under real Git."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.test_plan import edit
from tests.daemon.support import save, spec
from winze.cli.invocation import Invocation
from winze.errors import ConnectionLost

MAPPING = (
    "\nmapping %s {\n  target target a schema b table c\n  source target a schema b table d\n}\n"
)


@pytest.fixture
def diverge(run, git, sales):
    """Makes one edit to a file on `main`, and another on `topic`."""

    def diverge(name, ours, theirs):
        run("git-setup")
        git("add .")
        git("commit -m Setup")
        git("branch topic")
        for branch, change in (("topic", theirs), ("main", ours)):
            git(f"switch {branch}")
            edit(sales / name, *change)
            git(f"commit -am {branch}")
        return sales / name

    return diverge


@pytest.mark.parametrize("command", ["merge topic", "rebase topic"])
def test_fields_added_at_one_place_merge(run, git, diverge, command):
    added = [f"      {name}: {{type: int}}\n" for name in "ab"]
    total = "      total: {type"
    file = diverge("orders.yaml", *((total, line + total) for line in added))
    git(command)
    assert all(line in file.read_text() for line in added)
    assert run("check sales")[0] == 0


@pytest.mark.parametrize("command", ["merge topic", "rebase topic"])
def test_a_conflict_names_its_field_with_markers_of_the_size_asked(git, diverge, command):
    Path(".gitattributes").write_text("*.lineage conflict-marker-size=9\n")
    file = diverge("legacy.lineage", ("net + vat", "net"), ("net + vat", "vat"))
    done = git(command, check=False)
    assert done.returncode == 1
    assert "conflict in sales/legacy.lineage: mapping/export_amount.expression" in done.stderr
    assert file.read_text().count("\n<<<<<<<<< ours\n  expression") == 1


@pytest.mark.parametrize("theirs, status", [(("c: 3", "c: 4"), 0), (("a: 1", "a: 5"), 1)])
def test_other_yaml_is_merged_by_lines(git, sales, diverge, theirs, status):
    (sales / "it's 100% ci.yml").write_text("a: 1\nb: 2\nc: 3\n")
    Path(".gitattributes").write_text("*ci.yml merge=winze\n")
    file = diverge("it's 100% ci.yml", ("a: 1", "a: 0"), theirs)
    assert git("merge topic", check=False).returncode == status
    assert "a: 0" in file.read_text() and theirs[1] in file.read_text()


@pytest.mark.parametrize("name", ["compose.yml", "compose.yaml", "../compose.yaml"])
@pytest.mark.slow
def test_another_tools_file_is_left_to_git(git, sales, diverge, name):
    (sales / name).write_text("image: one\n")
    file = diverge(name, ("one", "ours"), ("one", "theirs"))
    git("merge -X theirs topic")
    assert file.read_text() == "image: theirs\n"


@pytest.mark.parametrize("python", [None, "#!/bin/sh\necho No module named winze >&2; exit 1"])
@pytest.mark.parametrize(
    "theirs, status", [(("commerce", "theirs"), 1), (("spec_version: 1", "spec_version:  1"), 0)]
)
@pytest.mark.slow
def test_without_its_python_the_driver_merges_by_lines(
    run, git, diverge, tmp_path, monkeypatch, python, theirs, status
):
    file = diverge("orders.yaml", ("commerce", "ours"), theirs)
    gone = tmp_path / "it's 100% gone"
    monkeypatch.setattr(sys, "executable", str(gone))
    run("git-setup")
    if python:
        gone.write_text(python)
        gone.chmod(0o755)
    done = git("merge topic", check=False)
    assert done.returncode == status and "Run winze git-setup again" in done.stderr
    assert ": ours" in file.read_text() and theirs[1] in file.read_text()
    assert ("<<<<<<< ours" in file.read_text()) == bool(status)


def test_without_a_daemon_neither_edit_is_lost(run, monkeypatch):
    def fail(*args, **params):
        raise ConnectionLost("the daemon went away")

    monkeypatch.setattr(Invocation, "call", fail)
    for name, text in {"base": "", "ours": MAPPING % "a", "theirs": MAPPING % "b"}.items():
        Path(name).write_text(text)
    status, _, error = run("merge base ours theirs --path a.lineage")
    assert status == 1 and "by lines" in error
    assert "mapping a {\n=======\nmapping b {" in Path("ours").read_text()


def test_setup_can_be_repeated_and_the_users_attributes_win(run, git):
    attributes = Path(".gitattributes")
    attributes.write_text("lock.yaml merge=binary")
    assert run("git-setup")[0] == 0
    once = attributes.read_text(), git("config --list").stdout
    run("git-setup")
    assert (attributes.read_text(), git("config --list").stdout) == once
    found = git("check-attr merge model/lock.yaml model/new.yaml").stdout
    assert found == "model/lock.yaml: merge: binary\nmodel/new.yaml: merge: winze\n"


def merged_by_name(git):
    paths = git("ls-files -z --others").stdout
    command = ["git", "check-attr", "-z", "--stdin", "merge"]
    found = subprocess.check_output(command, input=paths, text=True).split("\0")
    return {path for path, value in zip(found[:-1:3], found[2::3], strict=True) if value == "winze"}


@pytest.mark.slow
def test_setup_covers_the_specs_and_nothing_else(run, git):
    specs = {"root.yaml", "a b/[é]*.yaml", "a b/sub/x.YML", "model/apple.yaml", "model/pear.yaml"}
    for path in specs:
        save(Path(path), spec("plum"))
    for path in ("a b/[é]x.yaml", ".github/ci.yaml", "model/out/config.yaml"):
        save(Path(path), "a: 1")
    run("git-setup")
    save(Path("compose.yaml"), "a: 1")
    assert merged_by_name(git) == specs
    save(Path("model/compose.yaml"), "a: 1")
    assert "took `/model/*.yaml` out" in run("git-setup")[2]
    assert merged_by_name(git) == specs


def test_setup_after_the_releases_keeps_all_that_is_the_teams(run, git):
    ours = "*.lineage merge=winze\r\n*.yaml merge=winze\r\n*.yml merge=winze\r\n"
    theirs = "# Ours\r\n*.yml text eol=lf\r\nodd.txt merge=winze\r\n*.png binary"
    Path(".gitattributes").write_bytes(f"\ufeff{ours}{theirs}".encode())
    git("config merge.winze.recursive binary")
    assert run("git-setup")[0] == 0
    now = f"\ufeff/model/*.yaml merge=winze\r\n*.lineage merge=winze\r\n{theirs}"
    assert Path(".gitattributes").read_bytes() == now.encode()
    assert git("config merge.winze.recursive").stdout == "binary\n"


def test_setup_needs_a_repository(run):
    status, _, error = run("git-setup")
    assert status == 1 and "not a git repository" in error
