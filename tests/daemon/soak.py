"""Many clients, random edits and faults against a real daemon. Every answer must be a cold build's.

python -m tests.daemon.soak [--edits 10000] [--seed 0]
"""

import argparse
import asyncio
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.daemon.support import PATIENCE, Peer, request, save, snapshot, socket_path, spec
from winze.launch import DAEMON_COMMAND
from winze_engine import Engine, Refused
from winze_protocol import codes

CLIENTS, MODELS, NAMES = 32, 3, 8
MOST_GROWTH_MB = 20
WITHOUT_WATCHES = """
import errno, runpy
from winze_daemon.disk.inotify import Journal
def refuse(*arguments):
    raise OSError(errno.ENOSPC, "no watches left")
Journal.watch = refuse
runpy.run_module("winze_daemon", run_name="__main__")
"""


class Model:
    """A Git repository with two branches, and what a new engine makes of its files."""

    def __init__(self, folder):
        self.root, self.out = folder / "model", folder / "out"
        folder.mkdir()
        self.git("init -qb one")
        for branch in ("one", "two"):
            self.git(f"checkout -qB {branch}")
            for number in range(NAMES // 2):
                save(self.root / f"{branch}/e{number}.yaml", spec(f"{branch}{number}"))
            self.git("add model")
            self.git("commit -qm specs")

    def git(self, command):
        settings = "-c user.name=winze -c user.email=winze@localhost -c commit.gpgsign=false"
        subprocess.run(
            ["git", *settings.split(), *command.split()], cwd=self.root.parent, check=True
        )

    def edit(self, rng):
        files, number = sorted(self.root.rglob("*.yaml")), rng.randrange(NAMES)
        text = spec(f"new{number}", f"column{rng.randrange(10**6)}")
        [action] = rng.choices(["save", "half", "rename", "delete", "checkout"], [12, 1, 3, 3, 2])
        if action == "checkout":
            self.git(f"checkout -qf {rng.choice(['one', 'two'])}")
            self.git("clean -qfd model")
        elif action == "rename" and files:
            (self.root / f"d{number}").mkdir(exist_ok=True)
            rng.choice(files).replace(self.root / f"d{number}/moved.yaml")
        elif action == "delete" and files:
            rng.choice(files).unlink()
        elif action == "half":
            (self.root / f"new{number}.yaml").write_text(text[: rng.randrange(len(text))])
        else:
            save(self.root / f"new{number}.yaml", text)

    def cold(self):
        engine = Engine()
        engine.update(snapshot(self.root))
        try:
            files = {path: a.content.encode() for path, a in engine.build().artifacts.items()}
        except Refused:
            files = None
        return engine, files

    def written(self):
        return {
            path: data for path, data in snapshot(self.out).items() if Path(path).name[0] != "."
        }


class Soak:
    def __init__(self, folder, socket, seed):
        self.socket, self.rng = socket, random.Random(seed)
        self.models = [Model(folder / f"m{number}") for number in range(MODELS)]
        self.daemon, self.peers, self.rude = None, [], []

    async def start(self, has_watches=True):
        command = DAEMON_COMMAND if has_watches else [sys.executable, "-c", WITHOUT_WATCHES]
        self.daemon = subprocess.Popen([*command, "--socket", self.socket])
        async with asyncio.timeout(PATIENCE):
            while len(self.peers) < CLIENTS:
                try:
                    self.peers.append(await self.connect())
                except OSError:
                    await asyncio.sleep(0.02)
        for peer in self.peers:
            for model in self.models:
                await peer.call("model.open", path=str(model.root))

    def kill(self):
        self.daemon.kill()
        self.daemon.wait()
        for peer in self.peers + self.rude:
            peer.writer.close()
        self.peers, self.rude = [], []

    async def connect(self):
        return Peer(*await asyncio.open_unix_connection(self.socket))

    async def step(self):
        """Others ask while the files change. What they hear then may be of either state."""
        model, others = self.rng.choice(self.models), self.rng.sample(self.peers, 3)
        for peer in others:
            peer.send(
                request(0, self.rng.choice(["model.check", "compile"]), model=str(model.root))
            )
        model.edit(self.rng)
        for peer in others:
            error = (await peer.receive()).get("error", {})
            assert error.get("code") in (None, codes.REFUSED), error
        await self.verify(model)
        faults = [self.be_rude, self.fill_the_disk, self.delete_and_restore, None]
        if fault := self.rng.choices(faults, [4, 1, 1, 24])[0]:
            await fault(model)

    async def verify(self, model):
        peer, (engine, files), before = self.rng.choice(self.peers), model.cold(), model.written()
        opened = await peer.call("model.open", path=str(model.root))
        assert opened["fingerprint"] == engine.fingerprint()
        found = (await peer.call("model.check"))["diagnostics"]
        assert [(d["path"], d["line"], d["message"]) for d in found] == [
            (d.span.path, d.span.line, d.message) for d in engine.diagnostics()
        ]
        reply = await peer.reply_to("compile", out=str(model.out))
        assert reply.get("error", {}).get("code") == (None if files else codes.REFUSED), reply
        assert model.written() == (files or before)

    async def be_rude(self, model):
        """A client that vanishes, stalls or sends rubbish."""
        peer = await self.connect()
        peer.send(request(1, "model.open", path=str(model.root)))
        peer.send(request(2, "model.subscribe"))
        peer.send(request(3, "model.overlay", path="new0.yaml", text=spec("unsaved")))
        for number in range(self.rng.randrange(20)):
            peer.send(request(4 + number, "compile"))
        peer.writer.write(
            self.rng.choice([b"", b"Content-Length: 99\r\n\r\n{", self.rng.randbytes(99)])
        )
        self.rude.append(peer)
        if len(self.rude) > 4:
            self.rude.pop(self.rng.randrange(5)).writer.transport.abort()

    async def fill_the_disk(self, model):
        """No file may grow past a few bytes."""
        before = self.change_everything(model)
        limit = resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, (64, limit[1]))
        error = await self.peers[0].error("compile", model=str(model.root), out=str(model.out))
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, limit)
        assert error["code"] == codes.FILE_ERROR, error
        self.assert_whole(model, before)
        await self.verify(model)

    async def delete_and_restore(self, model):
        files = snapshot(model.root)
        shutil.rmtree(model.root)
        error = await self.peers[0].error("compile", model=str(model.root), out=str(model.out))
        assert error["code"] != codes.INTERNAL_ERROR, error
        model.root.mkdir()
        for path, data in files.items():
            save(model.root / path, data.decode())
        await self.verify(model)

    async def kill_during_a_write(self, has_watches_after):
        model = self.rng.choice(self.models)
        before = self.change_everything(model, 150)
        first = model.out / "models/silver/all0.sql"
        self.peers[0].send(request(0, "compile", model=str(model.root), out=str(model.out)))
        async with asyncio.timeout(PATIENCE):
            while not first.exists() or first.read_bytes() == before.get("models/silver/all0.sql"):
                await asyncio.sleep(0)
        self.kill()
        self.assert_whole(model, before)
        await self.start(has_watches_after)
        await self.verify(model)

    def change_everything(self, model, entities=2):
        """A sound model, for which there is something to write. Gives the output before."""
        model.git("checkout -qf one")
        model.git("clean -qfd model")
        mark = f"c{self.rng.randrange(10**9)}"
        specs = (spec(f"all{n}", mark).replace("one row", mark) for n in range(entities))
        save(model.root / "all.yaml", "---\n".join(specs))
        return model.written()

    def assert_whole(self, model, before):
        _, files = model.cold()
        now = model.written()
        assert all(data in (before.get(path), files.get(path)) for path, data in now.items())
        assert before.keys() & files.keys() <= now.keys()

    def megabytes(self):
        pages = Path(f"/proc/{self.daemon.pid}/statm").read_text().split()[1]
        return int(pages) * resource.getpagesize() / 1e6


async def soak(folder, seed, edits):
    """Gives the daemon's memory after a quarter of the edits, and after nine tenths."""
    with socket_path() as socket:
        run = Soak(folder, socket, seed)
        try:
            await run.start()
            for number in range(edits * 9 // 10):
                if number == edits // 4:
                    warm = run.megabytes()
                await run.step()
            late = run.megabytes()
            for has_watches in (False, True):
                await run.kill_during_a_write(has_watches)
                for _ in range(edits // 20):
                    await run.step()
        finally:
            run.kill()
    return warm, late


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        warm, late = asyncio.run(soak(Path(scratch), args.seed, args.edits))
    print(f"Every answer was right. The daemon held {warm:.0f} MB once warm, and {late:.0f} later.")
    sys.exit(late - warm >= MOST_GROWTH_MB)
