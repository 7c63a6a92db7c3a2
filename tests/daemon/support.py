"""A small model, and a client that shows the protocol as it is on the wire."""

import asyncio
import itertools
import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from winze.launch import DAEMON_COMMAND, running_daemon
from winze_protocol.framing import frame

# Only so that a hang fails. No test depends on being quick.
PATIENCE = 60

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def spec(name, column="label"):
    """An entity and its mapping."""
    return f"""\
spec_version: 1
entities:
  {name}:
    grain: one row per {name}
    key: [id]
    fields:
      id: {{type: string, required: true}}
      label: {{type: string}}
---
mapping_version: 1
source: shop__{name}
target: {name}
key:
  id: {{from: $.id}}
fields:
  label: {{from: $.{column}}}
"""


def broken_spec(name):
    return spec(name).replace("label: {type: string}", "label: {type: strng}")


def save(path, text):
    """By rename, as most editors do, so that nobody sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name("draft~")
    draft.write_text(text)
    draft.replace(path)


def make_model(folder):
    for name in ("apple", "pear"):
        save(folder / f"{name}.yaml", spec(name))
    return folder


def until(holds):
    end = time.monotonic() + PATIENCE
    while not (found := holds()):
        assert time.monotonic() < end
        time.sleep(0.005)
    return found


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@contextmanager
def socket_path():
    """Short enough for a socket, which pytest's folders are not. Stops any daemon left on it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "socket")
        try:
            yield path
        finally:
            if connection := running_daemon(path):
                connection.call("daemon.shutdown")
                connection.wait_closed()
                connection.close()


def start_daemon(path, *options):
    subprocess.run([*DAEMON_COMMAND, "--detach", "--socket", path, *options], check=True)


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


class Peer:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self._ids = itertools.count(1000)

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.writer.write(frame(body))

    async def receive_bytes(self):
        async with asyncio.timeout(PATIENCE):
            header = await self.reader.readuntil(b"\r\n\r\n")
            return await self.reader.readexactly(int(header.removeprefix(b"Content-Length: ")))

    async def receive(self):
        while b'"method":"$/progress"' in (body := await self.receive_bytes()):
            pass
        return json.loads(body)

    async def reply_to(self, method, **params):
        self.send(request(id := next(self._ids), method, **params))
        reply = await self.receive()
        assert reply.get("id") == id, reply
        return reply

    async def call(self, method, **params):
        reply = await self.reply_to(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    async def error(self, method, **params):
        return (await self.reply_to(method, **params))["error"]

    async def entities(self, **params):
        listed = await self.call("model.list", kind="entities", **params)
        return [item["name"] for item in listed["items"]]

    async def is_closed(self):
        with suppress(ConnectionResetError):
            return await asyncio.wait_for(self.reader.read(), PATIENCE) == b""
        return True
