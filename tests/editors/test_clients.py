"""The real editors' side: Neovim, the packaged extension, and the plugin that the docs show."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent


def run(*command, cwd, **env):
    env = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | env
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_neovim_shows_a_mistake_renames_and_keeps_the_sql_current(workspace, tmp_path):
    options = ["--headless", "--clean", "-n", "--cmd", f"set runtimepath^={ROOT}/clients/nvim"]
    script = f"luafile {ROOT}/tests/editors/session.lua"
    homes = dict.fromkeys(["XDG_CACHE_HOME", "XDG_STATE_HOME"], str(tmp_path))
    run("nvim", *options, "-c", script, cwd=workspace, **homes)


def test_the_plugin_in_the_docs_runs(workspace):
    [plugin] = re.findall(r"```js\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)
    modules = str(ROOT / "clients/vscode/node_modules")
    printed = run("node", "-e", plugin, cwd=workspace / "sales", NODE_PATH=modules)
    assert "column:legacy.dbo.Order Header.vat" in printed


def test_the_extension_is_packaged_with_every_file_that_it_names():
    run("npm", "run", "package", cwd=ROOT / "clients/vscode")
    with zipfile.ZipFile(ROOT / "clients/vscode/dist/winze.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
        [grammar], [language] = (manifest["contributes"][key] for key in ("grammars", "languages"))
        for path in manifest["main"], grammar["path"], language["configuration"]:
            assert package.read(f"extension/{path}")
