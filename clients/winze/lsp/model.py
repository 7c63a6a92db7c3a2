"""One model in the daemon, with the editor's unsaved buffers laid over it."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from winze.errors import ConnectionLost
from winze.lsp.link import Link


class Model:
    """It has a connection of its own, so that leaving it keeps it warm for other clients."""

    def __init__(self, root: Path, on_change: Callable[[], None]) -> None:
        self.root = root
        self.overlays: Mapping[Path, str] = {}
        self._on_change = on_change
        self._link: Link | None = None
        self._sent: Mapping[Path, str] = {}
        self._connecting = asyncio.Lock()

    async def ask(self, method: str, **params: object) -> tuple[Any, Mapping[Path, str]]:
        """The result, and the overlays that it saw. A daemon that has died is replaced."""
        try:
            return await self._ask(method, params)
        except ConnectionLost:
            return await self._ask(method, params)

    def path_of(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()

    async def close(self) -> None:
        async with self._connecting:
            if self._link:
                self._link.close()

    async def _ask(self, method: str, params: dict[str, object]) -> tuple[Any, Mapping[Path, str]]:
        # Others wait for the same connection, so cancelling a request does not cancel that.
        link = await asyncio.shield(self._connected())
        overlays = self.overlays
        for file in overlays.keys() | self._sent.keys():
            if overlays.get(file) != self._sent.get(file):
                link.notify("model.overlay", path=self.path_of(file), text=overlays.get(file))
        self._sent = overlays
        return await link.call(method, **params), overlays

    async def _connected(self) -> Link:
        async with self._connecting:
            if not (self._link and self._link.is_open):
                link = await Link.open(self._on_change)
                try:
                    await link.call("model.open", path=str(self.root))
                    await link.call("model.subscribe")
                except BaseException:
                    link.close()
                    raise
                self._link, self._sent = link, {}
            return self._link
