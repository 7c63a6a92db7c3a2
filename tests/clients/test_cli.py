import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import winze
from tests.daemon.support import PATIENCE, broken_spec, request, save, socket_path, spec
from winze.cli import build_parser, main
from winze_protocol.canonical import canonical_json
from winze_protocol.framing import frame

WINZE = [sys.executable, "-m", "winze"]


def test_check(run, model):
    assert run("check model") == (0, "", "no problems\n")
    save(model / "apple.yaml", broken_spec("apple"))
    status, out, err = run("check model")
    assert (status, err) == (1, "1 error\n")
    assert " --> model/apple.yaml:8:21\n" in out
    assert "\x1b" not in out


def test_compile(run, model):
    status, out, _ = run("compile model --out out")
    assert status == 0
    assert "wrote config.yaml\n" in out
    assert run("compile model --out out")[1].startswith("out: 0 written, 0 removed, ")
    Path("out/models/silver/pear.sql").write_text("mine")
    status, out, err = run("compile model --out out")
    assert (status, out) == (1, "")
    assert "error: out/models/silver/pear.sql: winze did not write" in err


def test_a_refusal_under_json_is_json_too(run, model):
    save(model / "apple.yaml", broken_spec("apple"))
    status, out, err = run("compile model --out out --json")
    assert status == 1
    assert len(json.loads(out)["error"]["data"]["diagnostics"]) == 1
    assert "model/apple.yaml:8:21" in err


@pytest.mark.parametrize(
    ("command", "method", "params"),
    [
        ("check model", "model.check", {}),
        ("list model entities", "model.list", {"kind": "entities"}),
        ("get model entity/pear", "model.get", {"selector": "entity/pear"}),
        ("export model", "model.export", {}),
        ("schema", "schema", {}),
    ],
)
def test_json_is_the_rpc_result(run, command, method, params):
    with winze.connect() as client:
        client.open("model")
        expected = canonical_json(client.call(method, **params)).decode() + "\n"
    assert run(f"{command} --json") == (0, expected, "")


def test_the_folder_may_be_left_out_inside_a_model(run, model, monkeypatch):
    save(model / "winze.yaml", "target: sqlmesh")
    save(model / "deep/plum.yaml", spec("plum"))
    monkeypatch.chdir(model / "deep")
    assert run("list entities")[1] == "entity/apple\nentity/pear\nentity/plum\n"
    assert json.loads(run("get entity/pear")[1])["name"] == "pear"


@pytest.mark.parametrize(
    "command",
    [
        "check nowhere",
        "check model/apple.yaml",
        "check \udcff",
        "get model \udcff",
        "list model entites",
        "get model entity/aple",
        "compile model --out model/apple.yaml",
        "compile model --out out --target nope",
        "compile model --out out --target nope --watch",
    ],
    ids=ascii,
)
def test_a_mistake_gets_one_line(run, command):
    status, out, err = run(command)
    assert (status, out) == (1, "")
    assert re.fullmatch("error: .*\n", err)
    assert "a bug in winze" not in err
    assert "JSON" not in err


@pytest.mark.parametrize(
    "command", ["", "nope", "--json check", "check --nope", "compile model", "daemon stop --stdio"]
)
def test_wrong_usage_exits_with_2(run, command):
    with pytest.raises(SystemExit, match="2"):
        run(command)


def test_an_option_may_come_between_the_arguments(run):
    assert run("list model --json entities") == run("list model entities --json")


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(SystemExit, match="2"):
        main(["compile", "model", "--out", ""])
    with winze.connect() as client, pytest.raises(winze.RpcError, match="not a path"):
        client.open("model").compile(out="")
    assert not Path("config.yaml").exists()


def test_closed_output_streams_do_no_harm():
    command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *WINZE, "compile", "model", "--out", "out"]
    assert subprocess.run(command, check=False).returncode == 0


def test_the_daemon_is_started_only_when_wanted(run, monkeypatch):
    with socket_path() as path:
        monkeypatch.setenv("WINZE_SOCKET", str(path))
        assert run("check model --no-daemon")[0] == 0
        monkeypatch.setenv("CI", "true")
        assert run("check model")[0] == 0
        assert run("daemon status") == (1, "", "no daemon is running\n")
        monkeypatch.delenv("CI")
        assert run("check model")[0] == 0
        assert json.loads(run("daemon status --json")[1])["models"] == [str(Path.cwd() / "model")]
        assert run("daemon stop")[0] == 0
        assert not path.exists()


def test_daemon_stdio_works_on_plain_files(tmp_path):
    (tmp_path / "in").write_bytes(frame(canonical_json(request(1, "daemon.status"))))
    with (tmp_path / "in").open() as stdin, (tmp_path / "out").open("w") as stdout:
        subprocess.run([*WINZE, "daemon", "--stdio"], stdin=stdin, stdout=stdout, check=True)
    body = (written := (tmp_path / "out").read_bytes()).partition(b"\r\n\r\n")[2]
    assert written == frame(body)
    assert json.loads(body)["result"]["models"] == []


def test_watch_follows_saves_across_a_restart_of_the_daemon(run, model):
    command = [*WINZE, "compile", "model", "--out", "out", "--watch", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and so would its children.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=interruptible, **pipes) as process:
        try:
            states = map(json.loads, process.stdout)
            assert next(states)["written"]
            run("daemon stop")
            assert next(states)["written"] == []
            save(model / "plum.yaml", spec("plum"))
            assert "models/silver/plum.sql" in next(states)["written"]
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("command", ["check model", "daemon status", "lsp"])
def test_on_windows_a_command_says_what_it_needs(command):
    script = """
import argparse, os, pathlib, shutil, socket, sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "resource", "termios"]))
del os.getuid, os.fork, socket.AF_UNIX
from winze.cli import main
sys.exit(main())"""
    done = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True)
    message = b"error: winze needs Linux or macOS; on Windows, run it in WSL\n"
    assert (done.returncode, done.stderr) == (1, message)


def test_a_closed_pipe_is_not_an_error_message():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*WINZE, "export", "model"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""


def test_a_warm_command_imports_nothing_heavy(run):
    run("check model")
    script = "import sys, winze.cli; winze.cli.main(['check', 'model']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "winze.connection" in modules
    assert not {"anyio", "asyncio", "msgspec", "subprocess", "winze_engine", "yaml"} & {*modules}


def test_the_manual_has_every_command_and_option():
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    for name, parser in build_parser()._subparsers._group_actions[0].choices.items():
        assert f"winze {name}" in manual
        for option in re.findall(r"--[a-z-]+", parser.format_usage()):
            assert option in manual


def test_compile_check_says_what_is_stale_and_writes_nothing(run, model, tmp_path):
    command = "compile model --out out --check"
    assert run(command)[0] == 1 and not (tmp_path / "out").exists()
    run("compile model --out out")
    assert run(command)[:2] == (0, "out is up to date\n")
    file = next((tmp_path / "out/models").rglob("*.sql"))
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert run(command)[0] == 0
    file.unlink()
    status, printed, _ = run(command)
    assert status == 1 and f"would write models/silver/{file.name}" in printed
    assert not file.exists()
