"""The editor's open files, sorted into models."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from winze.lsp.positions import saved_text
from winze.lsp.roots import model_root


class Buffers:
    """Changes are noted at once, and compared with the disk in the background, many at a time.

    Only a buffer that differs from its file is an overlay. So a branch switch shows at once, even
    in a file that the editor has yet to reload, or keeps open though it is gone.
    """

    def __init__(self, on_settled: Callable[[set[Path]], None]) -> None:
        """`on_settled` gets the roots of the models that the changes concern."""
        self.workspaces: set[Path] = set()
        self.texts: dict[Path, str] = {}
        self.roots: dict[Path, Path] = {}
        # A model stays open after its last buffer closes, and its diagnostics with it.
        self.open_roots: set[Path] = set()
        self._on_settled = on_settled
        self._unsaved: dict[Path, str] = {}
        self._edited: set[Path] = set()
        self._unsorted: set[Path] = set()
        self._settling: asyncio.Task[None] | None = None

    def put(self, file: Path, text: str | None) -> None:
        """After an opening, an edit or a save. None closes the buffer."""
        if text is None:
            self.texts.pop(file, None)
        else:
            self.texts[file] = text
        self._edited.add(file)
        if text is None or file not in self.roots:
            self._unsorted.add(file)
        self._start_settling()

    def sort_again(self) -> None:
        """A winze.yaml may have come or gone."""
        self._unsorted.update(self.texts)
        self._start_settling()

    def overlays(self, root: Path) -> dict[Path, str]:
        return {file: text for file, text in self._unsaved.items() if self.roots.get(file) == root}

    async def settled(self) -> None:
        """Wait until `roots` and `overlays` reflect every change so far."""
        if self._settling:
            await asyncio.shield(self._settling)

    def _start_settling(self) -> None:
        if self._settling is None or self._settling.done():
            self._settling = asyncio.create_task(self._settle())

    async def _settle(self) -> None:
        while self._edited or self._unsorted:
            edited, unsorted, texts = self._edited, self._unsorted, dict(self.texts)
            self._edited, self._unsorted = set(), set()
            unsaved, found = await asyncio.to_thread(self._read_disk, texts, edited, unsorted)
            before = self.roots
            self._unsaved = {f: text for f, text in self._unsaved.items() if f not in edited}
            self._unsaved |= unsaved
            self.roots = {f: root for f, root in before.items() if f not in unsorted} | found
            moved = {file for file in found if before.get(file) != found[file]}
            self.open_roots -= {before[file] for file in moved if file in before}
            self.open_roots.update(self.roots.values())
            touched = edited | moved
            self._on_settled({r[file] for r in (before, self.roots) for file in touched & r.keys()})

    def _read_disk(
        self, texts: dict[Path, str], edited: set[Path], unsorted: set[Path]
    ) -> tuple[dict[Path, str], dict[Path, Path]]:
        unsaved = {f: texts[f] for f in edited & texts.keys() if texts[f] != saved_text(f)}
        roots = {
            file: root
            for file in unsorted & texts.keys()
            if (root := model_root(file, texts[file], self.workspaces, self.open_roots))
        }
        return unsaved, roots
