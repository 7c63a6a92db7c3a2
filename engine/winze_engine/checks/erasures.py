"""That no incremental entity keeps the rows which another erases."""

import json

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.model.erasures import SharedErasure, shared_erasures
from winze_engine.model.losses import Loss, uncovered_losses, vouched_for
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.resolving import Findings


def erasures_reach_its_archives(index: Index, built: Pipeline, found: Findings) -> None:
    name, before = built.entity.name, len(found.problems)
    if not built.entity.is_incremental:
        return
    vouched = vouched_for(index, name, found)
    if len(found.problems) > before:
        return
    shared = {(one.erasing.name, one.source): one for one in shared_erasures(index, built)}
    refused: dict[str, list[tuple[Loss, str]]] = {}
    for loss in uncovered_losses(index, name, vouched):
        if loss.erased_from:
            reason = _why_opening_rows_stay(name, loss, shared[loss.erasing, loss.erased_from])
        else:
            reason = (
                f"`{loss.erasing}` erases rows, and `{name}` would keep what was made from them"
            )
        if reason:
            refused.setdefault(loss.erasing, []).append((loss, reason))
    for erasing, losses in sorted(refused.items()):
        texts = sorted({loss.condition.text for loss, _ in losses})
        help = (
            "give it an `erase` for whatever it holds of those. Unless that is the same condition "
            "on a copy of their key, add "
            f"`erase_covers: {{{erasing}: {json.dumps(texts, ensure_ascii=False)}}}`"
        )
        related = [("erased here", Place("entity", erasing).key("erase"))]
        found.add("uncovered-erasure", losses[0][1], help, found.here, related)


def _why_opening_rows_stay(name: str, loss: Loss, shared: SharedErasure) -> str | None:
    erases = f"`{loss.erasing}` erases rows of `{shared.source}`"
    if unmatched := [column for column in loss.condition.columns if column in shared.unmatched]:
        return (
            f"{erases} by `{unmatched[0]}`, which no field of `{name}` reads alike, so its opening "
            "rows would keep them"
        )
    if not shared.is_of_every_source:
        return (
            f"{erases}, and `{name}` would keep them among the opening rows that do not say which "
            "of its sources they are from"
        )
    return None
