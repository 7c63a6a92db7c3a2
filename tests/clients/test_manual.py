"""The tutorial and the README are followed as they are written, and the manual's links lead somewhere.

A block is a file, or a diff to one, if the paragraph before it ends with that file's name and a
colon. A `sh` block is run, and must print the `text` block that follows it, if one does.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
BLOCK = re.compile(
    r"(?:`(?P<file>[\w/.]+)`:\n\n)?^```(?P<language>\w+)\n(?P<body>.*?)^```\n"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


@pytest.fixture(autouse=True)
def model(tmp_path, shared_socket, monkeypatch):
    """In place of the other tests' model, an empty folder."""
    monkeypatch.setenv("WINZE_SOCKET", str(shared_socket))
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # So that results and messages come in the order in which a terminal shows them.
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.chdir(tmp_path)


def patched(text, diff):
    lines = diff.splitlines(keepends=True)
    before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert text.count(before) == 1
    return text.replace(before, after)


def follow(page):
    """Gives the number of outputs that it has compared."""
    compared = 0
    for block in BLOCK.finditer(page):
        body, shown = block["body"], block["shown"]
        if block["language"] != "sh":
            file = Path(block["file"])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(
                patched(file.read_text(), body) if block["language"] == "diff" else body
            )
            continue
        ran = subprocess.run(
            ["sh", "-ec", body], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert ran.returncode == (1 if shown and "error:" in shown else 0), ran.stdout
        if shown is not None:
            assert ran.stdout.rstrip() == shown.rstrip()
            compared += 1
    return compared


def test_the_tutorial_up_to_the_warehouse():
    before_dbt, _ = (ROOT / "docs/tutorial.md").read_text().split("## 7. Build it with dbt")
    assert follow(before_dbt) == 5


@pytest.mark.slow
def test_the_whole_tutorial():
    assert follow((ROOT / "docs/tutorial.md").read_text()) == 6


def test_the_readmes_model_gives_its_result():
    _, a_model, *_ = (ROOT / "README.md").read_text().split("\n## ")
    assert follow(a_model) == 1
    assert Path("warehouse/dbt_project.yml").exists()


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
