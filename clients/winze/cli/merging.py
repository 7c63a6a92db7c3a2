"""`winze merge`, which is a Git merge driver, and `winze git-setup`, which installs it."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from winze.cli import terminal
from winze.cli.git_attributes import update_attributes
from winze.cli.invocation import (
    DONE,
    REFUSED,
    Commands,
    Invocation,
    add_command,
    path_argument,
    wire_path,
)
from winze.connection import Json
from winze.errors import WinzeError
from winze_protocol.text import printable

_VERSIONS = ("base", "ours", "theirs")
# A failure that leaves %A as it was is no conflict: winze did not run. Git would then show our
# side alone, without markers. To Git a status over 128 is no conflict either.
_DRIVER = (
    "ours=$(git hash-object --no-filters %A); "
    # `-P` keeps the repository's own files from being imported.
    "{python} -P -m winze merge %O %A %B --marker-size=%L --path=%P && exit; "
    'test "$ours" = "$(git hash-object --no-filters %A)" || exit 1; '
    "echo winze failed, so %P is merged by lines. Run winze git-setup again. >&2; "
    "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B || exit 1"
)
# `git merge-file` exits with the number of conflicts, up to this.
_MOST_CONFLICTS = 127


def add_commands(commands: Commands) -> None:
    help = "merge three versions of a file by name, into OURS"
    parser = add_command(commands, "merge", merge, help, takes_model=False)
    for version in _VERSIONS:
        parser.add_argument(version, metavar=version.upper(), type=path_argument)
    parser.add_argument("--path", metavar="NAME", help="the file's own name (default: OURS)")
    parser.add_argument("--marker-size", metavar="N", type=int, default=7)

    help = "have Git merge this repository's models by name"
    parser = commands.add_parser("git-setup", help=help, description=help)
    parser.set_defaults(run=git_setup, parser=parser, json=False, no_daemon=True)


def merge(invocation: Invocation) -> int:
    args = invocation.args
    if args.marker_size < 1:
        args.parser.error("--marker-size is at least 1")
    name = printable(args.path or str(args.ours))
    result = _merge_by_name(invocation, name)
    if args.json:
        terminal.print_json(result)
    if result["text"] is None:
        return _merge_lines(args.base, args.ours, args.theirs, args.marker_size)
    args.ours.write_bytes(result["text"].encode())
    for field in result["conflicts"]:
        terminal.note(f"conflict in {name}: {field}")
    return REFUSED if result["conflicts"] else DONE


def git_setup(invocation: Invocation) -> int:
    root = Path(_git("rev-parse", "--show-toplevel"))
    files = invocation.call("merge.files", path=wire_path(root))
    for pattern in update_attributes(root / ".gitattributes", files["specs"], files["others"]):
        terminal.note(f"took `{pattern}` out of .gitattributes: it covers other tools' files too")
    # Git may run without this PATH.
    driver = _DRIVER.format(python=shlex.quote(sys.executable).replace("%", "%%"))
    _git("config", "--local", "merge.winze.name", "winze models, merged by name")
    _git("config", "--local", "merge.winze.driver", driver)
    terminal.note("Git now merges models by name. Commit .gitattributes; run this in each clone.")
    return DONE


def _merge_by_name(invocation: Invocation, name: str) -> Json:
    args = invocation.args
    contents = {version: getattr(args, version).read_bytes() for version in _VERSIONS}
    try:
        texts = {version: content.decode() for version, content in contents.items()}
        result: Json = invocation.call("merge", path=name, marker_size=args.marker_size, **texts)
    except (UnicodeDecodeError, WinzeError, OSError) as error:
        # Giving up would leave OURS without markers, and their edits easy to lose.
        terminal.note(f"merging {name} by lines: {error}")
        return {"text": None, "conflicts": []}
    return result


def _merge_lines(base: Path, ours: Path, theirs: Path, marker_size: int) -> int:
    options = ["-L", "ours", "-L", "base", "-L", "theirs", f"--marker-size={marker_size}"]
    files = [str(file.absolute()) for file in (ours, base, theirs)]
    status, _ = _run_git("merge-file", *options, *files, worst=_MOST_CONFLICTS)
    return REFUSED if status else DONE


def _git(*arguments: str) -> str:
    return _run_git(*arguments, worst=0)[1]


def _run_git(*arguments: str, worst: int) -> tuple[int, str]:
    # If whoever started winze ignores it, every status would be 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    if not 0 <= done.returncode <= worst:
        raise WinzeError(f"git {arguments[0]}: {' '.join(os.fsdecode(done.stderr).split())}")
    return done.returncode, os.fsdecode(done.stdout).removesuffix("\n")
