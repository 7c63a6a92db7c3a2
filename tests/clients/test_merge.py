"""The merge driver, under real Git."""

from pathlib import Path

import pytest

from tests.clients.test_plan import edit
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
    file = diverge("it's 100% ci.yml", ("a: 1", "a: 0"), theirs)
    assert git("merge topic", check=False).returncode == status
    assert "a: 0" in file.read_text() and theirs[1] in file.read_text()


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
    found = git("check-attr merge lock.yaml a.yaml").stdout
    assert found == "lock.yaml: merge: binary\na.yaml: merge: winze\n"


def test_setup_needs_a_repository(run):
    status, _, error = run("git-setup")
    assert status == 1 and "not a git repository" in error
