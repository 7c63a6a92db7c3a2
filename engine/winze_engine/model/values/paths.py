"""Paths such as `$.order.lines[0]['Unit Price']`: a source's column, then members of its JSON."""

import re
from functools import lru_cache
from sys import intern

from msgspec import Struct

from winze_engine.diagnostics import Invalid

Members = tuple[str | int, ...]

MAX_STEPS = 32
# Steps that only `each` makes: every element of a list in turn, and the place of that element.
EVERY, POSITION = -1, -2

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_WORDS = re.compile(rf"\$(?:\.\w+){{1,{MAX_STEPS}}}")
_STEP = re.compile(
    r"""\.(?P<word>[\w@-]+)
      | \[(?P<index>[0-9]{1,9})\]
      | \['(?P<single>(?:[^'\\]|\\['"\\])+)'\]
      | \["(?P<double>(?:[^"\\]|\\['"\\])+)"\]""",
    re.VERBOSE,
)
# The same without its groups, to find where a path ends.
STEP_SYNTAX = re.sub(r"\?P<\w+>", "?:", _STEP.pattern)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# Jinja, Spark and SQLMesh rewrite these even in a quoted name, which cannot be split as text can.
_TEMPLATE = re.compile(
    r"""\{[{%\#] | [$@]\{ | @@
      | @(?: (?:start|end|execution|latest)_(?:dt|dtntz|date|ds|ts|tstz|epoch|millis|hour)
           | this_model | this_env | this | gateway | runtime_stage | default_catalog
           | model_kind_name | schemas | views )(?![a-z0-9_])""",
    re.VERBOSE | re.IGNORECASE,
)
_FORMS = "write `$.column`, `$.column.member[0]` or `$['Any Name']`"


class Path(Struct, frozen=True, gc=False):
    column: str
    steps: Members = ()

    def __str__(self) -> str:
        return spell_members((self.column, *self.steps))

    def then(self, *steps: str | int) -> "Path":
        return Path(self.column, (*self.steps, *steps))

    @property
    def is_position(self) -> bool:
        return self.steps[-1:] == (POSITION,)

    @property
    def element(self) -> "Path | None":
        """The innermost element that it is read from. None if it is the same for all of a row."""
        if EVERY not in self.steps and POSITION not in self.steps:
            return None
        ends = [end for end, step in enumerate(self.steps) if step in (EVERY, POSITION)]
        return Path(self.column, (*self.steps[: ends[-1]], EVERY))


@lru_cache(maxsize=4096)
def parse_path(text: str) -> Path:
    if _WORDS.fullmatch(text):  # Nearly all are, and nothing can be wrong with these.
        _, first, *members = map(intern, text.split("."))
        return Path(first, tuple(members))
    column, *steps = _split(text) or (0,)
    if isinstance(column, int):
        raise Invalid("bad-path", f"`{text}` does not start with a column", _FORMS)
    if template := _TEMPLATE.search(column):
        raise Invalid(
            "bad-path",
            f"`{template[0]}` in a column name would be read as a template by SQLMesh or dbt",
            "rename the column in a view over the source",
        )
    return Path(column, _reachable(tuple(steps)))


def parse_members(text: str) -> Members:
    """A path inside a JSON value, where `$` is the value itself."""
    return _reachable(_split(text))


def spell_members(members: Members) -> str:
    return "$" + "".join(map(_spell, members))


def _spell(member: str | int) -> str:
    if isinstance(member, int):
        return {EVERY: "[*]", POSITION: "[#]"}.get(member, f"[{member}]")
    if _WORD.fullmatch(member):
        return f".{member}"
    return "['" + member.replace("\\", "\\\\").replace("'", "\\'") + "']"


def _split(text: str) -> Members:
    if not text.startswith("$"):
        help = f"write `$.{text}`" if _WORD.fullmatch(text) else _FORMS
        raise Invalid("bad-path", f"the path `{text}` does not start with `$`", help)
    if _CONTROL.search(text):
        raise Invalid("bad-path", "a path cannot hold a control character", _FORMS)
    members: list[str | int] = []
    position = 1
    while position < len(text):
        step = _STEP.match(text, position)
        if step is None:
            rest = text[position:]
            help = (
                "only a mapping reads every element, with `each`"
                if rest.startswith("[*]")
                else _FORMS
            )
            raise Invalid("bad-path", f"cannot read the path from `{rest}`", help)
        if step["index"]:
            members.append(int(step["index"]))
        else:
            name = step["word"] or re.sub(r"\\(.)", r"\1", step["single"] or step["double"])
            members.append(intern(name))  # Most are a field's name too.
        position = step.end()
    if len(members) > MAX_STEPS:
        raise Invalid("bad-path", f"a path has at most {MAX_STEPS} steps", "shorten it")
    return tuple(members)


def _reachable(members: Members) -> Members:
    for member in members:
        if isinstance(member, str) and (member == "*" or re.search(r"['\"\\]", member)):
            raise Invalid(
                "bad-path",
                f"not every engine can address a JSON member named `{member}`",
                "a member's name cannot be `*` or hold a quote or a backslash; "
                "map its parent as a `variant`",
            )
    return members


def overlap(one: Path, other: Path) -> bool:
    """Whether they are the same, or one lies within the other."""
    agree = all(map(_may_be_one_step, one.steps, other.steps))
    return agree and one.column.casefold() == other.column.casefold()


def _may_be_one_step(one: str | int, other: str | int) -> bool:
    if isinstance(one, int) and isinstance(other, int) and EVERY in (one, other):
        return POSITION not in (one, other)
    return one == other
