"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Ratio:
    what: str
    measured: float
    baseline: float
    limit: float
    unit: str = "s"

    def __str__(self) -> str:
        scale, unit = (1000, "ms") if self.unit == "s" else (1, self.unit)
        return (
            f"{'ok  ' if self.is_met else 'MISS'} {self.what}: {self.measured * scale:,.1f} {unit}"
            f" / {self.baseline * scale:,.1f} {unit} = {self.value:.3g} (limit {self.limit:.3g})"
        )

    @property
    def value(self) -> float:
        return self.measured / self.baseline

    @property
    def is_met(self) -> bool:
        return self.value <= self.limit


def timed(action: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    action(*args)
    return time.perf_counter() - start


def without_a_daemon(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "winze", *arguments, "--no-daemon"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def compile_in_a_new_process(model: Path, out: Path) -> None:
    without_a_daemon("compile", model, "--out", out)


def git(folder: Path, *commands: str) -> None:
    settings = ["-c", "user.name=winze", "-c", "user.email=winze@localhost", "-c", "gc.auto=0"]
    for command in commands:
        subprocess.run(["git", *settings, *command.split()], cwd=folder, check=True)


def load_yaml(model: Path) -> float:
    """The seconds that it takes only to parse its files."""
    texts = [path.read_bytes() for path in model.rglob("*.yaml")]
    start = time.perf_counter()
    for text in texts:
        yaml.load(text, yaml.CSafeLoader)
    return time.perf_counter() - start
