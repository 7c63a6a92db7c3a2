"""The lines of .gitattributes that send a model's files, and no others, to the merge driver.

Git tells a driver nothing of options such as `-X theirs`, so another tool's file must not reach it.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from winze.errors import WinzeError

_ATTRIBUTE = b"merge=winze"
_ANY_YAML = ("*.yaml", "*.yml")


def update_attributes(file: Path, specs: Iterable[str], others: Iterable[str]) -> list[str]:
    """Adds what is missing. Returns the patterns that it took out, since they reach too far."""
    if file.is_symlink():
        raise WinzeError(f"{file} is a link, which Git does not follow; make it a file")
    too_wide = {*_ANY_YAML, *map(_with_neighbours, others)}
    wanted = ["*.lineage", *sorted({_pattern(spec, too_wide) for spec in specs})]

    old = file.read_bytes() if file.exists() else b""
    bom = BOM_UTF8 if old.startswith(BOM_UTF8) else b""
    lines = old.removeprefix(bom).splitlines(keepends=True)
    present = set(filter(None, map(_pattern_in, lines)))
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    added = [b"%b %b%b" % (p.encode(), _ATTRIBUTE, line_end) for p in wanted if p not in present]
    kept = [line for line in lines if _pattern_in(line) not in too_wide]
    # On top, because a later line wins and the user's own should.
    if (new := b"".join([bom, *added, *kept])) != old:
        file.write_bytes(new)
    return sorted(present & too_wide)


def _pattern(spec: str, too_wide: set[str]) -> str:
    """A folder's pattern covers new specs too. The root is where other tools' files turn up."""
    if "/" in spec and (pattern := _with_neighbours(spec)) not in too_wide:
        return pattern
    return _escaped(f"/{spec}")


def _with_neighbours(path: str) -> str:
    file = PurePosixPath("/", path)
    return f"{_escaped(str(file.parent)).rstrip('/')}/*{file.suffix}"


def _escaped(path: str) -> str:
    return re.sub(r"\s", "[[:space:]]", re.sub(r"[*?\[\\]", r"\\\g<0>", path), flags=re.ASCII)


def _pattern_in(line: bytes) -> str | None:
    """None for a line that says anything else, which is the user's own."""
    words = line.split()
    return words[0].decode(errors="replace") if words[1:] == [_ATTRIBUTE] else None
