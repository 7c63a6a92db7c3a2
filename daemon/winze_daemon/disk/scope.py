"""Which paths below a model's folder belong to it, on disk or in a commit."""

from collections.abc import Set

from msgspec import Struct

from winze_daemon.disk import globs
from winze_daemon.disk.files import OUTPUT_MARKER
from winze_engine import INSTALL_FOLDER, SETTINGS_FILE, Unreadable, install_folder, is_model_file

Content = bytes | Unreadable

# A subfolder that holds one of these belongs to something else.
FENCES = frozenset((SETTINGS_FILE, OUTPUT_MARKER))

MISNAMED = Unreadable("its name is not UTF-8")
DANGLING = Unreadable("it is a link to a file that does not exist")
LINKED = Unreadable(
    "it is a link to a folder outside the model",
    help=f"link to the files in it one by one, or list it under `exclude` in {SETTINGS_FILE}",
)


class Scope(Struct, frozen=True):
    """Each method judges a path's last name, and takes the folders above it as wanted."""

    exclude: tuple[str, ...] = ()
    libraries: Set[str] = frozenset()
    # Where dbt installs packages, if the model's folder is a dbt project.
    installed: str | None = None

    def wants_file(self, path: str) -> bool:
        return path == SETTINGS_FILE or (is_model_file(path) and not self._skips(path))

    def wants_folder(self, path: str) -> bool:
        is_installed = path == self.installed or _name(path) in ("node_modules", INSTALL_FOLDER)
        return not (
            path == "samples" or path in self.libraries or is_installed or self._skips(path)
        )

    def _skips(self, path: str) -> bool:
        return _name(path).startswith(".") or any(globs.matches(g, path) for g in self.exclude)


def installed_by(dbt_project_file: Content | None) -> str | None:
    return install_folder(dbt_project_file) if isinstance(dbt_project_file, bytes) else None


def as_text(path: str) -> str:
    return path.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _name(path: str) -> str:
    return path.rpartition("/")[2]
