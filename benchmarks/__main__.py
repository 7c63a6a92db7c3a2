"""Run the benchmarks, and exit with 1 if one misses its limit."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    bloomery,
    cluster,
    cold,
    command,
    edit,
    growth,
    history,
    keystroke,
    lineage,
    manifest,
    plan,
    preview,
    query,
    testing,
    tools,
    tpch,
    wide_edits,
)

# Each takes an empty folder and yields ratios.
BENCHMARKS = {
    "bloomery": bloomery.run,
    "cluster": cluster.run,
    "cold": cold.run,
    "command": command.run,
    "edit": edit.run,
    "growth": growth.run,
    "history": history.run,
    "keystroke": keystroke.run,
    "lineage": lineage.run,
    "manifest": manifest.run,
    "plan": plan.run,
    "preview": preview.run,
    "query": query.run,
    "testing": testing.run,
    "tools": tools.run,
    "tpch": tpch.run,
    "wide_edits": wide_edits.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=BENCHMARKS)
    missed = False
    for name in parser.parse_args().only or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            for ratio in BENCHMARKS[name](Path(scratch)):
                missed |= not ratio.is_met
                print(ratio, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
