"""The one model that a server shows, behind one connection to the daemon."""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from winze.connection import Connection, Json
from winze.errors import ConnectionLost, RpcError, WinzeError
from winze.web.shared_connection import SharedConnection
from winze_protocol import codes


class ServedModel:
    """For any thread."""

    def __init__(self, folder: str, connect: Callable[[], Connection]) -> None:
        self._folder, self._connect = folder, connect
        self._connecting = threading.Lock()
        self._connection: SharedConnection | None = None
        self._relationships: tuple[str, list[Json]] = "", []
        # Differs after each change to the files, even one that leaves the fingerprint alone.
        self.revision = ""
        self.name = Path(self.call("model.open", path=folder)["model"]).name

    def call(self, method: str, **params: object) -> Any:
        # To the daemon, an open model whose folder has gone is an empty one.
        if self._connection and not Path(self._folder).exists():
            raise WinzeError(f"the model's folder `{self._folder}` no longer exists")
        try:
            return self._connected().call(method, **params)
        except ConnectionLost:
            # Safe to repeat: a save that did go through has made its own fingerprint stale.
            return self._connected().call(method, **params)

    def get(self, selector: str) -> Json:
        found: Json = self.call("model.get", selector=selector)
        return found

    def get_if_any(self, selector: str) -> Json | None:
        try:
            return self.get(selector)
        except RpcError as error:
            if error.code != codes.INVALID_PARAMS:
                raise
            return None

    def find(self, kind: str, query: str = "", limit: int | None = None) -> list[str]:
        found: list[str] = self.call("model.find", kind=kind, query=query, limit=limit)["selectors"]
        return found

    def search(self, text: str, **options: object) -> Json:
        found: Json = self.call("model.search", query=text, **options)
        return found

    def objects_in(self, message: str) -> list[str]:
        """The selectors that a message of the daemon's names, and that the model has."""
        found = map(self.get_if_any, message.split("`")[1::2])
        return [described["selector"] for described in found if described]

    def diagnostics(self) -> list[Json]:
        found: list[Json] = self.call("model.check")["diagnostics"]
        return found

    def fingerprint(self) -> str:
        return str(self.call("model.open", path=self._folder)["fingerprint"])

    def relationships(self) -> list[Json]:
        """Every entity's page needs them all, so they are kept while the fingerprint lasts."""
        fingerprint = self.fingerprint()
        listed_at, items = self._relationships
        if listed_at != fingerprint:
            items = self.call("model.list", kind="relationships")["items"]
            if self.fingerprint() == fingerprint:
                self._relationships = fingerprint, items
        return items

    def poll(self) -> Json:
        """Where the model now stands."""
        fingerprint = self.fingerprint()
        return {"revision": self.revision, "fingerprint": fingerprint}

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> SharedConnection:
        with self._connecting:
            if self._connection and self._connection.is_open:
                return self._connection
            self.close()
            connection = SharedConnection(self._connect(), self._note_change)
            try:
                connection.call("model.open", path=self._folder)
                connection.call("model.subscribe")
            except BaseException:
                connection.close()
                raise
            self._connection = connection
            self._note_change()  # Changes while there was no connection went unheard.
            return connection

    def _note_change(self) -> None:
        self.revision = secrets.token_hex(8)
