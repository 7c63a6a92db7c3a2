"""What `init` is to write. Nothing is written until all of it is known to be possible."""

import os
from functools import partial
from pathlib import Path

from winze_daemon.sandbox.sample_folder import SAMPLES
from winze_engine import SETTINGS_FILE, BadRequest
from winze_engine.drafting import Draft
from winze_protocol.previews import Initialized
from winze_protocol.rewriting import rewrite_file

_IGNORE = "# Samples may hold real people's data.\n*\n"


class Changes:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_new_model = not os.path.lexists(root / SETTINGS_FILE)
        self.settings = {"target": "sqlmesh", "dialect": "duckdb"}
        self.entities: list[str] = []
        self.notes: list[str] = []
        self._new: dict[str, Path | str | bytes] = {}
        self._samples: set[str] = set()
        self._updated: dict[str, bytes] = {}

    def add(self, path: str, content: Path | str | bytes) -> None:
        if path == SETTINGS_FILE:
            raise BadRequest(f"{SETTINGS_FILE} is for settings: rename the file")
        if path in self._new:
            raise BadRequest(f"two of the files would give {path}: rename one")
        if os.path.lexists(self.root / path):
            raise BadRequest(f"{path} exists, and `init` overwrites nothing")
        self._new[path] = content

    def add_sample(self, path: str, content: Path | bytes) -> None:
        """It has real rows, so only its owner may read it."""
        self.add(path, content)
        self._samples.add(path)

    def take(self, draft: Draft) -> None:
        for path, data in draft.files.items():
            if draft.entities:
                self.add(path, data)
            else:
                self._updated[path] = data
        self.entities += [name for name in draft.entities if name not in self.entities]
        self.notes += draft.notes

    def write(self, track_samples: bool) -> Initialized:
        extras = {
            SETTINGS_FILE: "".join(f"{key}: {value}\n" for key, value in self.settings.items())
        }
        has_samples = any(path.startswith(f"{SAMPLES}/") for path in self._new)
        adopts_samples = self.is_new_model and (self.root / SAMPLES).is_dir()
        if (has_samples or adopts_samples) and not track_samples:
            extras[f"{SAMPLES}/.gitignore"] = _IGNORE
        lacking = {p: text for p, text in extras.items() if not os.path.lexists(self.root / p)}
        new = lacking | self._new
        for path, content in new.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            opener = partial(os.open, mode=0o600 if path in self._samples else 0o666)
            with open(self.root / path, "xb", opener=opener) as out:
                data = content.read_bytes() if isinstance(content, Path) else content
                out.write(data.encode() if isinstance(data, str) else data)
        for path, data in self._updated.items():
            rewrite_file(Path(os.path.realpath(self.root / path)), data)
        return Initialized(sorted(new), self.entities, sorted(self._updated), self.notes)
