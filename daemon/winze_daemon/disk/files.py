"""Reading one file, whatever it turns out to be, and writing one."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from winze_engine import MAX_FILE_BYTES

# A folder that holds this file was written by `compile`.
OUTPUT_MARKER = ".winze-output"


def read_file(location: str, *, follow_links: bool, most: int = MAX_FILE_BYTES) -> bytes:
    """Raises OSError for anything but a regular file of at most `most` bytes."""
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
    descriptor = os.open(location, flags)
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(errno.EINVAL, "not a regular file", location)
        if found.st_size > most:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), location)
        data = b""
        # A file object would make as many system calls again.
        while more := os.read(descriptor, found.st_size + 1):
            data += more
        return data
    finally:
        os.close(descriptor)


def may_pass(error: OSError) -> bool:
    """Whether it is the machine's trouble and not the file's, so that no answer may rest on it."""
    return error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO, errno.ESTALE)


@contextmanager
def skipping_unreadable() -> Iterator[None]:
    """Suppresses an OSError, unless it may pass."""
    try:
        yield
    except OSError as error:
        if may_pass(error):
            raise


def scratch_folder() -> str:
    """For temporary files. The daemon may outlive the `TMPDIR` of the job that started it."""
    folder = tempfile.gettempdir()
    return folder if Path(folder).is_dir() else "/tmp"


def create_file(location: str, data: bytes) -> None:
    """Raises FileExistsError if anything is there, even a link."""
    descriptor = os.open(location, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)
