import json
import re
import shutil
from pathlib import Path

import pytest

import winze
from winze_daemon.render.review.markdown import plan_markdown
from winze_protocol.review import Anchor, Change, Exposure, Impact, Plan

NARROW = '"decimal(10,2)"', '"decimal(10,1)"'


def edit(file, before, after):
    assert before in file.read_text()
    file.write_text(file.read_text().replace(before, after))


@pytest.fixture
def opened(sales):
    with winze.connect() as client:
        yield client.open(sales)


def subjects(plan):
    return [change.subject for change in plan.changes]


def test_the_walk_through_in_the_manual(run, git, sales):
    manual = (Path(__file__).parents[2] / "docs/plan.md").read_text()
    steps = re.findall(r"(?s)### \d\. (\w+).*?```diff\n(.*?)```.*?```text\n(.*?)```", manual)
    assert len({name for name, _, _ in steps}) == 5
    for name, diff, output in steps:
        for before, after in re.findall(r"(?m)((?:^-.*\n)+)((?:^\+.*\n)*)", diff):
            edit(sales / "orders.yaml", *(re.sub("(?m)^.", "", part) for part in (before, after)))
        assert run("plan sales --base HEAD") == (0, output, "")
        assert run(f"plan sales --base HEAD --fail-on {name.lower()}")[0] == 3
        assert run("plan sales --base HEAD --fail-on breaking")[0] == 3 * (name == "Breaking")
        git("commit -am Step")


def test_a_ref_and_a_folder_give_one_plan_with_libraries_from_the_base(run, git, sales):
    git("worktree add old HEAD")
    edit(sales.parent / "common/tidy_code.yaml", "UPPER", "LOWER")
    edit(sales / "orders.yaml", "$.body.total", "$.body.gross")
    before = git("status --porcelain").stdout
    by_ref = run("plan sales --base main --json")
    assert by_ref == run("plan old/sales sales --json")
    assert "column:warehouse.silver.order.country" in by_ref[1]
    assert git("status --porcelain").stdout == before


def test_a_moved_ref_is_never_stale_and_overlays_are_on_the_new_side(opened, git, sales):
    assert opened.plan(ref="main").changes == []
    edit(sales / "orders.yaml", "commerce", "finance")
    (sales / "serving.yaml").rename(sales / "moved.yaml")
    assert subjects(opened.plan(ref="main")) == ["entity/order"]
    git("add sales")
    git("commit -m Owner")
    assert opened.plan(ref="main").changes == []
    opened.overlay("moved.yaml", "")
    for plan in (opened.plan(ref="main"), opened.plan(path=sales)):
        assert "metric/revenue" in subjects(plan)
        assert all(change.removed for change in plan.changes)


def test_a_commit_is_read_by_the_rules_of_the_disk(opened, git, sales):
    for folder in (".hidden", "node_modules", "samples", "drafts", "nested", "out"):
        (sales / folder).mkdir(exist_ok=True)
        (sales / folder / "broken.yaml").write_text("spec_version: [")
    (sales / "nested/winze.yaml").touch()
    (sales / "out/.winze-output").touch()
    edit(sales / "winze.yaml", "../common", "../linked\nexclude: [drafts]")
    (sales.parent / "linked").symlink_to("common")
    (sales / "serving.yaml").rename(sales.parent / "serving.txt")
    (sales / "serving.yaml").symlink_to("../serving.txt")
    git("add .")
    git("commit -m Clutter")
    (sales.parent / ".git/info/attributes").write_text("* filter=refusing\n")
    git("config filter.refusing.smudge false")
    git("config filter.refusing.required true")
    assert opened.plan(ref="HEAD").changes == []


def test_a_model_that_is_new_on_this_branch_is_a_first_deployment(run, sales):
    assert run("plan model --base main") == run("plan model")
    assert run("plan model")[1].startswith("First deployment")


def test_a_base_that_cannot_be_found_is_explained(run, git, sales):
    assert "Git knows no commit `nope`" in run("plan sales --base nope")[2]
    assert "is not a Git ref" in run("plan sales --base=--all")[2]
    assert "does not exist" in run("plan nowhere sales")[2]
    git("commit --allow-empty -m Second")
    git(f"clone --depth 1 {sales.parent.as_uri()} shallow")
    assert "fetch-depth: 0" in run("plan shallow/sales --base HEAD~1")[2]
    shutil.rmtree(".git")
    status, _, error = run("plan sales --base main")
    assert status == 1 and "is not in a Git repository" in error


def test_a_broken_base_has_its_diagnostics_marked_as_its_own(run, git, sales):
    edit(sales / "orders.yaml", "type: date", "type: dat")
    assert "the model has 1 error" in run("plan sales --base main")[2]
    git("commit -am Typo")
    edit(sales / "orders.yaml", "type: dat", "type: date")
    status, output, error = run("plan sales --base main")
    assert (status, output) == (1, "")
    assert "--> main:sales/orders.yaml:9:" in error and "the base has 1 error" in error


def test_annotations_are_escaped_and_placed_from_the_repository_root(run, sales):
    (sales / "a,b.yaml").write_text('metrics_version: 1\n"100%\\n::x": 1\n')
    status, output, _ = run("check sales --format github")
    assert status == 1
    assert all(line.startswith("::error file=sales/a%2Cb.yaml,") for line in output.splitlines())
    assert "100%25" in output
    status, output, _ = run("check sales --format sarif")
    [place] = json.loads(output)["runs"][0]["results"][-1]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "sales/a%2Cb.yaml"


def test_a_plan_for_ci_leads_with_what_breaks(run, sales):
    edit(sales / "orders.yaml", "commerce", "sales")
    edit(sales / "orders.yaml", *NARROW)
    edit(sales / "orders.yaml", "[10, 2]", "[10, 1]")
    github, sarif, markdown = (
        run(f"plan sales --base main --format {form}")[1]
        for form in ("github", "sarif", "markdown")
    )
    assert github.startswith("::error file=sales/orders.yaml,line=12,")
    results = json.loads(sarif)["runs"][0]["results"]
    assert [results[0]["ruleId"], results[-1]["level"]] == ["breaking", "note"]
    assert re.findall("### (.*)", markdown)[0] == "Breaking changes"
    assert "`weekly_sales`: dashboard owned by `finance`" in markdown


@pytest.mark.parametrize("name", ["@all", "` @all `", "a`b\n# @all", "<b>[x](y)", "``é" * 900])
def test_a_comment_keeps_names_as_text_and_fits_github(name):
    changes = [
        Change("id", name, f"reads `{name}` as {name}", Anchor(name, 1, 1), class_)
        for class_ in ("breaking", "additive")
    ]
    names, impact, exposures = [name] * 3000, [Impact(name, name)], [Exposure(name, "ml", name)]
    plan = Plan(changes * 3000, names, names, impact * 3000, 1, exposures * 3000)
    comment = plan_markdown(plan, is_first=False)
    assert len(comment.encode()) < 65_536
    assert comment.count("more, which") == 6
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", comment)
    assert not set("@<[`é") & set(outside_code)
