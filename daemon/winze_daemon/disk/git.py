"""Reading commits with Git's plumbing, which runs no hook or filter and checks nothing out."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from posixpath import dirname, join, split
from typing import NamedTuple

from winze_daemon.disk.files import scratch_folder
from winze_engine import BadRequest, checkpoint

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 40
_SECONDS_BETWEEN_CHECKPOINTS = 0.05
# A daemon that a hook or a merge started has these set, for that one repository.
_LOCAL_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
}


def repository_of(folder: Path) -> Path | None:
    # `.git` is a file in a worktree or a submodule.
    return next((f for f in (folder, *folder.parents) if os.path.lexists(f / ".git")), None)


def commit_named(repository: Path, ref: str) -> str:
    if not ref or not ref.isprintable() or ref.startswith(("-", "^")):
        raise BadRequest(f"{ref!r} is not a Git ref")
    # On standard input, where it cannot be an option.
    answer = _git(repository, "cat-file", "--batch-check", feed=f"{ref}^{{commit}}\n").split()
    if answer[1:-1] == [b"commit"] and answer[-1].isdigit():
        return answer[0].decode()
    if _git(repository, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise BadRequest(
            f"this shallow clone has no commit `{ref}`: fetch it, "
            "or clone the whole history (`fetch-depth: 0` in GitHub Actions)"
        )
    raise BadRequest(f"Git knows no commit `{ref}`: check its spelling, or fetch it")


def working_files(folder: Path) -> list[str]:
    """Tracked or not, but for those that Git ignores."""
    listing = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(listing.decode("utf-8", "surrogateescape").split("\0")[:-1]))


class Blob(NamedTuple):
    id: str
    size: int


class Commit:
    """Its files, by their paths from the repository's root, which is the folder ""."""

    def __init__(self, repository: Path, commit: str) -> None:
        self._repository = repository
        self.files: dict[str, Blob] = {}
        self.folders: dict[str, set[str]] = {"": set()}
        self.submodules: set[str] = set()
        links = {}
        listing = _git(repository, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)
        for record in listing.decode("utf-8", "surrogateescape").split("\0")[:-1]:
            about, _, path = record.partition("\t")
            mode, kind, blob, size = about.split()
            folder, name = split(path)
            self.folders.setdefault(folder, set()).add(name)
            if kind == "tree":
                self.folders.setdefault(path, set())
            elif mode == _SUBMODULE:
                self.submodules.add(path)
            elif mode == _LINK:
                links[path] = blob
            else:
                self.files[path] = Blob(blob, int(size) if size.isdigit() else 0)
        targets = self.read(links.values())
        self.links = {path: os.fsdecode(targets[blob]) for path, blob in links.items()}

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(blobs))
        if not wanted:
            return {}
        batch = _git(self._repository, "cat-file", "--batch", feed="\n".join(wanted) + "\n")
        stream, contents = io.BytesIO(batch), {}
        for blob in wanted:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise BadRequest(f"this clone lacks the object {blob}: fetch the base in full")
            contents[blob] = stream.read(int(size) + 1)[:-1]
        return contents

    def follow(self, path: str) -> str | None:
        """Where a path leads through links. None if they leave the repository or never end."""
        reached, waiting, followed = "", path.split("/")[::-1], 0
        while waiting:
            name = waiting.pop()
            if name == "..":
                if not reached:
                    return None
                reached = dirname(reached)
            elif (target := self.links.get(join(reached, name))) is not None:
                followed += 1
                if target.startswith("/") or followed > _MOST_LINKS:
                    return None
                waiting += target.split("/")[::-1]
            elif name not in ("", "."):
                reached = join(reached, name)
        return reached


def _git(repository: Path, *arguments: str, feed: str = "") -> bytes:
    environment = {name: os.environ[name] for name in os.environ.keys() - _LOCAL_VARIABLES}
    # Whoever started the daemon may have had no use for Git.
    environment["PATH"] = os.pathsep.join([*os.get_exec_path(), os.defpath])
    # From a file, since `communicate` sends no more input once it has timed out.
    with tempfile.TemporaryFile(dir=scratch_folder()) as requests:
        requests.write(feed.encode())
        requests.seek(0)
        with subprocess.Popen(
            ["git", "--no-replace-objects", "-C", repository, *arguments],
            stdin=requests,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment | {"GIT_TERMINAL_PROMPT": "0"},
        ) as process:
            output, errors = _unless_cancelled(process)
    if process.returncode:
        complaint = " ".join(errors.decode(errors="replace").split())
        raise BadRequest(f"Git cannot read the repository: {complaint}")
    return output


def _unless_cancelled(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
    """A partial clone fetches what it lacks, which can take any time."""
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_SECONDS_BETWEEN_CHECKPOINTS)
            checkpoint()
    finally:
        process.kill()
