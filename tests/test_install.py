"""An installed winze needs nothing from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import winze
from tests.daemon.support import snapshot

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.system


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("winze-*.whl"))


def git_url(folder):
    """Of the last commit, so this fails if something that winze needs was never added."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_compiles_the_example_outside_the_checkout(source, tmp_path):
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", source(tmp_path))
    shutil.copytree(ROOT / "examples/shops", tmp_path / "shops")
    run(python.with_name("winze"), "compile", "shops", "--out", "out", "--no-daemon", cwd=tmp_path)

    with winze.connect(shared=False) as client:
        client.open(ROOT / "examples/shops").compile(tmp_path / "expected")
    assert snapshot(tmp_path / "out").keys() == snapshot(tmp_path / "expected").keys()
