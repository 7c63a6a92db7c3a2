"""Standard input and output as a stream. Threads do the I/O, since either may be a plain file."""

import os

import anyio
from anyio.abc import ByteStream


class StdioStream(ByteStream):
    def __init__(self) -> None:
        # Take standard output for frames alone: a stray `print` now goes to standard error.
        self.output = os.dup(1)
        os.dup2(2, 1)

    async def receive(self, max_bytes: int = 65536) -> bytes:
        data = await anyio.to_thread.run_sync(os.read, 0, max_bytes, abandon_on_cancel=True)
        if not data:
            raise anyio.EndOfStream
        return data

    async def send(self, item: bytes) -> None:
        await anyio.to_thread.run_sync(self._write_all, item, abandon_on_cancel=True)

    async def send_eof(self) -> None:
        os.close(self.output)

    async def aclose(self) -> None:
        await self.send_eof()

    def _write_all(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.output, rest) :]
