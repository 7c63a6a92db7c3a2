"""A plan as a pull-request comment.

A model's text goes in code spans, the one place where GitHub makes no mention, link or emoji.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from winze_daemon.render.review.wording import gravest_first, headline, moves_title, place
from winze_protocol.review import Change, Exposure, Handwritten, Impact, Plan
from winze_protocol.text import printable

T = TypeVar("T")

# Nine sections of this size fit GitHub's 65,536 characters, and none crowds out another.
_SECTION_BYTES = 7_000
_LONGEST_NAME, _LONGEST_DETAIL = 200, 800
_WORD = re.compile(r"(`[^`]+`|[A-Za-z]+(?:'s)?|-?\d+(?:\.\d+)?)[,;.:]?(?= |$)|\S+")


def plan_markdown(plan: Plan, is_first: bool) -> str:
    changes = gravest_first(plan)
    blocks = [
        f"## winze plan\n\n{headline(plan, is_first)}.",
        _section("This plan may be incomplete", plan.warnings, _prose),
        _section("Breaking changes", [c for c in changes if c.class_ == "breaking"], _change),
        _section(
            moves_title(plan), plan.data.summary + plan.data.notes if plan.data else [], _prose
        ),
        _section("Affected dashboards and other exposures", plan.exposures, _exposure),
        _section("Hand-written models and dashboards", plan.handwritten, _handwritten),
        _section("Changes", [c for c in changes if c.class_ != "breaking"], _change),
        _section("Tables to backfill", plan.backfill_scope, _code),
        _section("Rejects to replay", plan.replay_scope, _code),
        _section("Values that can move", plan.downstream_impact, _impact),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(title: str, items: Sequence[T], describe: Callable[[T], str]) -> str:
    lines, room = [f"### {title}\n"], _SECTION_BYTES
    for shown, item in enumerate(items):
        line = f"- {describe(item)}"
        room -= len(line.encode()) + 1
        if room < 0:
            lines.append(f"- and {len(items) - shown:,} more, which `winze plan` lists")
            break
        lines.append(line)
    return "\n".join(lines) if items else ""


def _change(change: Change) -> str:
    detail = _prose(change.detail)
    return f"**{change.class_}** {_code(change.subject)}: {detail} ({_code(place(change))})"


def _exposure(exposure: Exposure) -> str:
    owner = f"owned by {_code(exposure.owner)}" if exposure.owner else "with no owner"
    fate = ", which is removed" if exposure.removed else ""
    return f"{_code(exposure.name)}: {_prose(exposure.kind)} {owner}{fate}"


def _handwritten(one: Handwritten) -> str:
    owner = f", owned by {_code(one.owner)}" if one.owner else ""
    return f"{_code(one.object)} in {_code(one.file)}{owner}"


def _impact(impact: Impact) -> str:
    return f"{_code(impact.object)}, through {_code(impact.reason)}"


def _prose(text: str) -> str:
    """Plain words and what is already in backticks stay as they are."""
    words = _WORD.finditer(_shortened(text, _LONGEST_DETAIL))
    return " ".join(word[0] if word[1] else _code(word[0]) for word in words)


def _code(text: str) -> str:
    text = _shortened(text, _LONGEST_NAME)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _shortened(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else text[:length] + "…"
