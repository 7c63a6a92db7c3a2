"""Try the packaged extension in code-server: a diagnostic, a rename and the live SQL.

    make vsix && pip install playwright
    python tests/editors/in_code_server.py docs/images/vscode.png code-server

It needs `chromium` on PATH. What follows the picture's path is the command that runs code-server.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
# The daemon ends with the language server, and no marketplace is asked.
ENVIRONMENT = os.environ | {"CI": "true", "EXTENSIONS_GALLERY": "{}"}
SETTINGS = {
    "winze.executable": str(Path(sys.executable).with_name("winze")),
    "editor.minimap.enabled": False,
    "editor.wordWrap": "on",
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.activityBar.location": "hidden",
}


@contextmanager
def code_server(command, home):
    for scope in "User", "Machine":
        (home / scope).mkdir()
        (home / scope / "settings.json").write_text(json.dumps(SETTINGS))
    command = [*command, "--user-data-dir", home, "--config", home / "config.yaml"]
    vsix = ROOT / "clients/vscode/dist/winze.vsix"
    subprocess.run([*command, "--install-extension", vsix], env=ENVIRONMENT, check=True)
    options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
    server = subprocess.Popen(
        [*command, *options.split(), "--disable-workspace-trust"],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def run_command(page, label):
    page.keyboard.press("F1")
    page.locator(".quick-input-box input").fill(f">{label}")
    page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()


def try_it(page, picture):
    source, beside = (page.locator(".editor-instance .view-lines").nth(n) for n in (0, 1))
    page.get_by_role("treeitem", name="webshop.yaml").dblclick()
    expect(source).to_contain_text("mapping_version")
    page.keyboard.press("Control+B")

    source.get_by_text("upper", exact=True).dblclick()
    page.keyboard.insert_text("lowr")
    expect(page.locator(".squiggly-error")).to_have_count(1)
    source.get_by_text("lowr").dblclick()
    page.keyboard.insert_text("upper")
    expect(page.locator(".squiggly-error")).to_have_count(0)

    run_command(page, "winze: Show Compiled SQL")
    expect(beside).to_contain_text("order_line")
    source.get_by_text("quantity", exact=True).click()
    page.keyboard.press("F2")
    page.locator("input.rename-input").fill("units_sold")
    page.keyboard.press("Enter")
    expect(source).to_contain_text("units_sold")
    expect(beside).to_contain_text("units_sold")

    source.get_by_text("upper").dblclick()
    page.keyboard.insert_text("uper")
    expect(beside).to_contain_text(re.compile(r"Out\sof\sdate"))
    page.keyboard.press("Escape")
    source.get_by_text("uper").hover()
    expect(page.locator(".monaco-hover", has_text="upper")).to_be_visible()
    page.screenshot(path=picture, animations="disabled")


def main(picture, *command):
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as scratch:
        model = shutil.copytree(ROOT / "examples/shops", Path(scratch, "shops"))
        with code_server(command, Path(scratch)) as address, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 560})
            page.goto(f"{address}?folder={model}")
            try:
                try_it(page, picture)
            except Exception:
                page.screenshot(path=Path(tempfile.gettempdir(), "winze-failure.png"))
                raise


if __name__ == "__main__":
    main(*sys.argv[1:])
