"""A compiled file, and the seal by which winze knows it again.

Each file vouches for itself, so there is no manifest to rewrite on an edit or lose in a crash.
"""

import re
import zlib
from hashlib import blake2b
from importlib.resources import files
from typing import Literal

from msgspec import Struct

from winze_engine.syntax.notice import NOTICE
from winze_selectors.relations import HELPER_SUFFIXES

# Raise it in a release whose output an earlier one must not replace. Format 1 wrote no number.
FORMAT = 2

_SEAL = r"\[(?:(?P<format>[0-9]{1,4})-)?(?P<path>[0-9a-f]{6})-(?P<body>[0-9a-f]{12})\]"
_SEALED = re.compile(rf"(?:--|#) {re.escape(NOTICE)} {_SEAL}\n".encode())
_ENDING = re.compile(rf"({'|'.join(HELPER_SUFFIXES.values())})?\.\w+$")
# zlib looks no further back.
_WINDOW = 32 * 1024


class Artifact(Struct, frozen=True, gc=False):
    # Its content, or that compressed.
    kept: str | bytes
    # Written once, and the user's from then on.
    users: bool = False
    # The start of a file of the same kind, which the compressed content refers to.
    like: bytes = b""

    @property
    def content(self) -> str:
        if isinstance(self.kept, str):
            return self.kept
        return zlib.decompressobj(zdict=self.like).decompress(self.kept).decode()


Artifacts = dict[str, Artifact]


class Compressor:
    """Keeps a file in an eighth of the memory, as its difference from the first of its kind."""

    def __init__(self) -> None:
        self._firsts: dict[tuple[str, str], bytes] = {}

    def compressed(self, path: str, artifact: Artifact) -> Artifact:
        data = artifact.content.encode()
        ending = _ENDING.search(path)
        kind = path.rpartition("/")[0], ending[0] if ending else ""
        like = self._firsts.setdefault(kind, data[:_WINDOW])
        stream = zlib.compressobj(level=3, zdict=like)
        return Artifact(stream.compress(data) + stream.flush(), artifact.users, like)


def _digest(data: bytes, size: int) -> str:
    return blake2b(data, digest_size=size).hexdigest()


def sealed(path: str, body: str) -> Artifacts:
    comment = "--" if path.endswith(".sql") else "#"
    seal = f"{FORMAT}-{_digest(path.encode(), 3)}-{_digest(body.encode(), 6)}"
    return {path: Artifact(f"{comment} {NOTICE} [{seal}]\n{body}")}


def runtime_text(target: str, name: str) -> str:
    """One of the fixed files in a target's `runtime/`."""
    source = files("winze_engine.targets").joinpath(f"{target}/runtime/{name}")
    return source.read_text(encoding="utf-8")


def runtime_file(target: str, name: str, folder: str = "macros") -> Artifacts:
    return sealed(f"{folder}/{name}", runtime_text(target, name))


def ownership(path: str, data: bytes) -> Literal["intact", "edited", "newer", "foreign"]:
    """A copy that someone made under another name is theirs."""
    data = data.replace(b"\r\n", b"\n")
    seal = _SEALED.match(data)
    if seal is None or seal["path"].decode() != _digest(path.encode(errors="replace"), 3):
        return "foreign"
    if int(seal["format"] or 1) > FORMAT:
        return "newer"
    return "intact" if seal["body"].decode() == _digest(data[seal.end() :], 6) else "edited"
