"""A running measure of a model, to refuse one that is too large before it fills the memory."""

from winze_engine.syntax import limits
from winze_engine.syntax.documents import SETTINGS_FILE, ParsedFile, Unreadable


class _Sum:
    def __init__(self) -> None:
        self.total = 0
        self._by_path: dict[str, int] = {}

    def set(self, path: str, amount: int) -> None:
        self.total += amount - self._by_path.pop(path, 0)
        if amount:
            self._by_path[path] = amount


class Size:
    def __init__(self) -> None:
        self._bytes, self._entities = _Sum(), _Sum()

    def note_text(self, path: str, data: bytes | Unreadable | None) -> None:
        size = len(data) if isinstance(data, bytes) else 0
        self._bytes.set(path, size if size <= limits.MAX_FILE_BYTES else 0)
        self._entities.set(path, 0)

    def note_parsed(self, path: str, parsed: ParsedFile) -> None:
        self._entities.set(path, sum(found.kind == "entity" for found in parsed.declarations))

    def refusal(self) -> Unreadable | None:
        if self._bytes.total > limits.MAX_MODEL_BYTES:
            excess = f"{limits.MAX_MODEL_BYTES >> 20} MB of files"
        elif self._entities.total > limits.MAX_ENTITIES:
            excess = f"{limits.MAX_ENTITIES:,} entities"
        else:
            return None
        help = f"split it into sibling models, or list files under `exclude` in {SETTINGS_FILE}"
        return Unreadable(f"the model has more than {excess}", "too-large", help)
