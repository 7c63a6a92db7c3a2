"""Run the benchmarks, and exit with 1 if one misses its limit."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import cold, edit

# Each takes an empty folder and yields ratios.
BENCHMARKS = {"cold": cold.run, "edit": edit.run}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=BENCHMARKS)
    missed = False
    for name in parser.parse_args().only or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            for ratio in BENCHMARKS[name](Path(scratch)):
                missed |= not ratio.is_met
                print(
                    f"{'ok  ' if ratio.is_met else 'MISS'} {ratio.what}: "
                    f"{ratio.seconds * 1000:,.1f} ms / {ratio.baseline_seconds * 1000:,.1f} ms "
                    f"= {ratio.value:.2f} (limit {ratio.limit:g})",
                    flush=True,
                )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
