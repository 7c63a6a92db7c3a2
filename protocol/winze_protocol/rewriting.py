"""Replacing a file that a person keeps, such as a spec or a team file."""

import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def rewrite_file(location: Path, data: bytes, *, may_create: bool = False) -> None:
    """Atomically, keeping its rights. `location` is the file itself and not a link to it.

    A file that it creates is for its owner alone.
    """
    try:
        with tempfile.TemporaryDirectory(prefix=".winze-", dir=location.parent) as drafts:
            draft = Path(drafts, location.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())  # Unlike compiled output, this cannot be made again.
            if may_create and not location.exists():
                draft.chmod(0o600)
            else:
                _copy_rights(location, draft)
            draft.replace(location)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(location)) from error


def _copy_rights(old: Path, new: Path) -> None:
    """Owner, group, mode and access list."""
    was = old.stat()
    with suppress(OSError):
        os.chown(new, -1, was.st_gid)  # Any member of the group may do this,
        os.chown(new, was.st_uid, -1)  # and only root this.
    shutil.copystat(old, new)
    os.utime(new)
    if new.stat().st_gid != was.st_gid:
        # People have moved between "group" and "others", so each gets only what both had.
        both = was.st_mode & (was.st_mode >> 3) & stat.S_IRWXO
        new.chmod((was.st_mode & stat.S_IRWXU) | (both << 3) | both)
