"""Some job runners ignore SIGCHLD. What they start inherits that, and sees every child succeed."""

import signal
import subprocess
import sys
from pathlib import Path


def run_ignoring_children(command):
    return subprocess.run(
        [sys.executable, "-m", "winze", *command.split(), "--no-daemon"],
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
        text=True,
    )


def test_a_base_that_git_cannot_read_is_no_first_deployment(git, sales):
    tree = git("rev-parse HEAD:sales").stdout.strip()
    Path(".git/objects", tree[:2], tree[2:]).unlink()
    done = run_ignoring_children("plan sales --base HEAD --fail-on breaking")
    assert done.returncode == 1 and "Git cannot read the repository" in done.stderr


def test_a_conflict_between_lines_is_no_clean_merge():
    for version in ("base", "ours", "theirs"):
        Path(version).write_text(f"{version}\n")
    assert run_ignoring_children("merge base ours theirs").returncode == 1
    assert "<<<<<<< ours" in Path("ours").read_text()
