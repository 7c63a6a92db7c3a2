"""How a step differs."""

from collections.abc import Iterator

from winze_engine.model.steps.steps import Step, step_files_digest
from winze_engine.plan.differences import (
    Difference,
    Versions,
    any_other,
    became,
)
from winze_engine.plan.entities import rows_of


def step_differences(versions: Versions, old: Step, new: Step) -> Iterator[Difference]:
    """What its outputs hold is reported on them, as entities."""
    assert old.manifest and new.manifest
    outputs = tuple(row for output in new.outputs.values() for row in rows_of(output.name))

    def restated(noun: str, before: object, after: object, *at: str) -> Iterator[Difference]:
        if before != after:
            yield Difference("restating", became(noun, before, after), at or ("use",), outputs)

    yield from restated("version", old.use, new.use)
    inputs = {name: versions.relation_now(table) for name, table in old.inputs.items()}
    yield from restated("inputs", inputs, new.inputs, "inputs")
    tables = [{name: out.name for name, out in step.outputs.items()} for step in (old, new)]
    yield from restated("outputs", tables[0], tables[1], "outputs")
    for name in sorted(old.arguments.keys() | new.arguments.keys()):
        before, after = old.arguments.get(name), new.arguments.get(name)
        noun, at = (
            ("seed", ["seed"]) if name == "seed" else (f"parameter `{name}`", ["parameters", name])
        )
        if before and after and before.text == after.text and before != after:
            yield Difference("restating", f"its {noun} has another type", tuple(at), outputs)
        yield from restated(noun, before and before.text, after and after.text, *at)
    for key in ("runtime_lock", "entrypoint"):
        yield from restated(f"`{key}`", getattr(old.manifest, key), getattr(new.manifest, key))
    # The query has its arguments filled in, and those are reported above.
    if old.query != new.query and (
        old.arguments == new.arguments or old.manifest.body != new.manifest.body
    ):
        yield Difference("restating", "its body changed", ("use",), outputs)
    if new.query is None and step_files_digest(versions.old) != step_files_digest(versions.new):
        yield Difference("restating", "the Python files under `steps/` changed", ("use",), outputs)
    checked = [(manifest.inputs, manifest.references) for manifest in (old.manifest, new.manifest)]
    if checked[0] != checked[1]:
        yield Difference("additive", "its manifest checks other columns", ("use",))
    if old.manifest.in_utc != new.manifest.in_utc:
        yield Difference("additive", "its manifest promises other times in UTC", ("use",))
    handled = ("use", "manifest", "inputs", "outputs", "arguments", "query")
    yield from any_other(old, new, outputs, *handled)
    # Its outputs, parameters and body are compared above, as the step has filled them in.
    in_the_step = ("name", "outputs", "parameters", "body", "is_seeded", "kind")
    compared = ("runtime_lock", "entrypoint", "inputs", "references", "in_utc")
    yield from any_other(old.manifest, new.manifest, outputs, *in_the_step, *compared)
