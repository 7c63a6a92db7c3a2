"""Run the benchmarks, and exit with 1 if one misses its limit."""

import argparse
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Each is a module with a function `run`.
BENCHMARKS = (
    "bloomery",
    "cluster",
    "cold",
    "command",
    "edit",
    "growth",
    "history",
    "keystroke",
    "lineage",
    "manifest",
    "plan",
    "preview",
    "query",
    "testing",
    "tools",
    "tpch",
    "wide_edits",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=BENCHMARKS)
    names = parser.parse_args().only or BENCHMARKS
    if len(names) == 1:
        return int(not meets_its_limits(names[0]))
    # A process each, since what one imports or sets would change how the tools run for the next.
    command = [sys.executable, "-m", "benchmarks", "--only"]
    statuses = [subprocess.run([*command, name], check=False).returncode for name in names]
    return int(any(statuses))


def meets_its_limits(name: str) -> bool:
    is_met = True
    with tempfile.TemporaryDirectory() as scratch:
        for ratio in import_module(f"benchmarks.{name}").run(Path(scratch)):
            is_met &= ratio.is_met
            print(ratio, flush=True)
    return is_met


if __name__ == "__main__":
    sys.exit(main())
