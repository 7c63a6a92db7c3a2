"""What winze hands to GitHub: SARIF, and the workflow in the manual."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.clients.test_plan import edit
from tests.daemon.support import save
from tests.support import ROOT
from winze_daemon.render.review import rules
from winze_engine import CLASSES

# Answers a query with comments.json, and notes any other call.
GH = """#!/bin/sh
if [ "$4" = --jq ]; then jq -r "$5" comments.json; else echo "$4 $2 $6" >> calls; fi
"""


def test_sarif_doubles_braces(run, model):
    save(model / "odd.yaml", 'metrics_version: 1\n"{0}": 1\n')
    results = json.loads(run("check model --format sarif")[1])["runs"][0]["results"]
    assert any("`{{0}}`" in result["message"]["text"] for result in results)


@pytest.mark.parametrize("command", ["check sales", "plan sales --base main"])
def test_sarif_describes_each_rule(run, sales, command):
    edit(sales / "orders.yaml", "commerce", "[]" if "check" in command else "other")
    [found] = json.loads(run(f"{command} --format sarif")[1])["runs"]
    described = found["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in described} == {r["ruleId"] for r in found["results"]} != set()
    for rule in described:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def test_every_rule_means_what_the_manual_says():
    manual = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", (ROOT / "docs/diagnostics.md").read_text())
    assert dict(re.findall(r"^\| `([a-z-]+)` \| (.*) \|$", manual, re.M)) == rules.CODES
    assert tuple(rules.CLASSES) == CLASSES


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
@pytest.mark.parametrize(
    ("author", "call"),
    [("github-actions[bot]", "PATCH issues/comments/1"), ("someone", "POST issues/7/comments")],
)
def test_the_workflow_edits_no_comment_but_its_own(tmp_path, author, call):
    workflow = re.search(r"```yaml\n(name: winze.*?)```", (ROOT / "docs/plan.md").read_text(), re.S)
    [step] = [
        step for step in yaml.safe_load(workflow[1])["jobs"]["plan"]["steps"] if "env" in step
    ]
    mark = step["env"]["MARK"]
    comments = [
        {"id": 1, "user": {"login": author}, "body": f"{mark}\nAn old plan"},
        {"id": 2, "user": {"login": "github-actions[bot]"}, "body": "Coverage: 99%"},
    ]
    save(Path("comments.json"), json.dumps(comments))
    save(Path("plan.md"), "A plan")
    save(Path("bin/gh"), GH)
    Path("bin/gh").chmod(0o755)
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    environment = {"PATH": path, "ISSUES": "issues", "NUMBER": "7", "MARK": mark}
    subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=environment, check=True)
    assert Path("calls").read_text() == f"{call} body=@comment.md\n"
    assert Path("comment.md").read_text() == f"{mark}\nA plan"
