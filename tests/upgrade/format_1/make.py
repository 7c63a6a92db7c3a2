"""Writes what winze 0.1.0 compiles `model.yaml` to. Only a change to that model calls for it:

mkdir release && git archive 9becb0f engine protocol | tar -x -C release
PYTHONPATH=release/engine:release/protocol python tests/upgrade/format_1/make.py
"""

from pathlib import Path

from winze_engine import Engine

HERE = Path(__file__).parent
STACKS = ["sqlmesh.duckdb", "sqlmesh.postgres", "sqlmesh.spark", "dbt.duckdb", "dbt.postgres"]


def compiled(model, stack):
    engine = Engine()
    engine.update({"model.yaml": model.encode()})
    files = {path: a.content for path, a in engine.build(*stack.split(".")).artifacts.items()}
    assert any("winze_history" in path for path in files), "this winze is not the release"
    return files


def write(name, files):
    bundle = "\n".join(f"==== {path}\n{content}" for path, content in sorted(files.items()))
    (HERE / f"{name}.txt").write_text(bundle, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    model = (HERE / "model.yaml").read_text(encoding="utf-8")
    for stack in STACKS:
        write(stack, compiled(model, stack))

    # A version to revert to, with other SQL and the same rows. It has only the files that differ.
    earlier = model.replace("[to_int]", "[trim, to_int]")
    earlier = earlier.replace("$.code}", "$.code, transform: [trim]}")
    differing = compiled(earlier, STACKS[0]).items() - compiled(model, STACKS[0]).items()
    write(f"earlier.{STACKS[0]}", dict(differing))
