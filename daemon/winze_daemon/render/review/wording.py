"""What a plan says in every form, and the form for a terminal."""

from collections import Counter
from collections.abc import Iterator

from winze_daemon.render.lineage.wording import counted
from winze_engine import CLASSES
from winze_protocol.previews import Moves
from winze_protocol.review import Change, Exposure, Handwritten, Plan
from winze_protocol.text import printable


def headline(plan: Plan, is_first: bool) -> str:
    if not plan.changes:
        return "No changes"
    counts = Counter(change.class_ for change in plan.changes)
    classes = ", ".join(f"{counts[name]:,} {name}" for name in reversed(CLASSES) if counts[name])
    tally = f"{counted(len(plan.changes), 'change')}: {classes}"
    return f"First deployment, {tally}" if is_first else tally


def gravest_first(plan: Plan) -> list[Change]:
    return sorted(plan.changes, key=lambda change: -CLASSES.index(change.class_))


def place(change: Change) -> str:
    line = f"{change.anchor.path}:{change.anchor.line}"
    return f"{line} in the base" if change.removed else line


def moves_title(plan: Plan) -> str:
    return "On the rows of the tests" if plan.data and plan.data.of_tests else "On the samples"


def _moves(moves: Moves) -> Iterator[str]:
    yield from moves.summary
    for moved in moves.entities:
        for column in moved.columns:
            for value in column.examples:
                before, after = ("NULL" if v is None else v for v in (value.before, value.after))
                where = f"at ({value.key})" + (f" in {moved.test}" if moved.test else "")
                yield f"  {moved.entity}.{column.name} {where}: {before} -> {after}"
    yield from (f"note: {note}" for note in moves.notes)


def _exposure(exposure: Exposure) -> str:
    facts = [exposure.kind, f"owned by {exposure.owner}" if exposure.owner else "no owner"]
    if exposure.removed:
        facts.append("removed")
    return f"{exposure.name}  ({', '.join(facts)})"


def _handwritten(one: Handwritten) -> str:
    facts = [one.kind, one.file, *([f"owned by {one.owner}"] if one.owner else [])]
    return f"{one.object}  ({', '.join(facts)})"


def plan_text(plan: Plan, is_first: bool) -> str:
    lines = [headline(plan, is_first)]
    for change in gravest_first(plan):
        lines += ["", f"{change.class_:<9}  {change.subject}  ({place(change)})"]
        lines.append(f"{'':<9}  {change.detail}")
    sections = {
        moves_title(plan): list(_moves(plan.data)) if plan.data else [],
        "Backfill": plan.backfill_scope,
        "Replay the rejects of": plan.replay_scope,
        "Values can move in": [f"{one.object}  ({one.reason})" for one in plan.downstream_impact],
        "Hand-written models and dashboards": list(map(_handwritten, plan.handwritten)),
        "Exposures": list(map(_exposure, plan.exposures)),
        "This plan may be incomplete": plan.warnings,
    }
    for title, items in sections.items():
        if items:
            lines += ["", f"{title}:", *(f"  {item}" for item in items)]
    return "".join(f"{printable(line)}\n" for line in lines)
