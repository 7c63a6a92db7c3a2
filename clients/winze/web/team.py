"""The team file: each member's permission, and the hash of their token."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

import msgspec

from winze.errors import WinzeError
from winze.web.access import Member, is_same_secret, new_token
from winze_protocol.rewriting import rewrite_file

Permission = Literal["view", "edit"]


class TeamError(WinzeError):
    pass


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    permission: Permission
    token_sha256: str


class _File(msgspec.Struct, forbid_unknown_fields=True):
    members: dict[str, _Entry]


class Team:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises TeamError now, and not at the first visit."""
        team = cls(path)
        team._read()
        return team

    def member(self, token: str) -> Member | None:
        """Reads the file each time, so that a removed member is out at once."""
        hashed = _hash(token)
        for name, entry in self._read().members.items():
            if is_same_secret(hashed, entry.token_sha256):
                return Member(name, may_edit=entry.permission == "edit")
        return None

    def answers_to(self, hostname: str) -> bool:
        # A server's public names are not known here. Under a stranger's, a browser has no cookie.
        return True

    def add(self, name: str, permission: Permission) -> str:
        """Returns the new member's token."""
        if not name.strip() or not name.isprintable():
            raise TeamError("a member's name is one line of text, and not empty")
        token = new_token()
        with self._editing() as members:
            if name in members:
                raise TeamError(f"`{name}` is already a member: remove them first")
            members[name] = _Entry(permission, _hash(token))
        return token

    def remove(self, name: str) -> None:
        with self._editing() as members:
            if members.pop(name, None) is None:
                raise TeamError(f"{self._path} has no member `{name}`")

    def _read(self) -> _File:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=_File)
        except FileNotFoundError:
            raise TeamError(f"{self._path} does not exist: `winze team add` makes it") from None
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise TeamError(f"{self._path} cannot be read as a team file: {error}") from None

    @contextmanager
    def _editing(self) -> Iterator[dict[str, _Entry]]:
        path = self._path.resolve()
        # The lock is the folder's, since the file is replaced. Without it, an `add` could undo
        # a simultaneous `remove`.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            file = self._read() if path.exists() else _File({})
            yield file.members
            content = msgspec.json.format(msgspec.json.encode(file)) + b"\n"
            rewrite_file(path, content, may_create=True)
        finally:
            os.close(folder)


def _hash(token: str) -> str:
    """A token is 192 random bits, so it needs neither a salt nor a slow hash."""
    return sha256(token.encode()).hexdigest()
