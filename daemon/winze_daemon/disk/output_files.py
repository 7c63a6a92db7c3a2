"""Writing an output folder's files so that each is whole or as it was, whenever winze is killed."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from winze_daemon.disk.files import create_file

# One writer at a time is in a folder, so one name will do. A file of it is a killed compile's.
TEMPORARY = ".winze-writing"


def write_files(
    root: Path,
    paths: Iterable[str],
    data_of: Callable[[str], bytes],
    last_check: Callable[[str], None],
) -> None:
    """Two folders at a time, since most of the work is the kernel's. Either function may raise."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_folder[path.rpartition("/")[0]].append(path)

    def write_file(path: str, data: bytes, temporary: str) -> None:
        location = f"{root}/{path}"
        try:
            create_file(temporary, data)
            last_check(path)
            os.replace(temporary, location)  # noqa: PTH105
        except OSError as error:
            raise OSError(error.errno, error.strerror, location) from error

    def write_folder(folder: str) -> None:
        temporary = root / folder / TEMPORARY
        try:
            for number, path in enumerate(by_folder[folder]):
                data = data_of(path)
                if number == 0:  # No sooner, or a cancel would leave the folder empty.
                    temporary.parent.mkdir(parents=True, exist_ok=True)
                    temporary.unlink(missing_ok=True)
                write_file(path, data, str(temporary))
        finally:
            with suppress(OSError):
                temporary.unlink()

    with ThreadPoolExecutor(max_workers=2, thread_name_prefix="writer") as writers:
        list(writers.map(write_folder, by_folder))


def remove_file(root: Path, path: str) -> None:
    """With the folders that this leaves empty."""
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):  # Stops at the first folder that is not empty.
        while path := path.rpartition("/")[0]:
            (root / path).rmdir()
