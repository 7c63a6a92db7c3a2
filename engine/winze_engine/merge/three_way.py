"""Merges two versions of a file against their base."""

from codecs import BOM_UTF8
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec import Struct

from winze_engine.merge.lineage_outline import lineage_outline
from winze_engine.merge.outline import Block, Entry, Leaf, essence, render
from winze_engine.merge.yaml_outline import kinds_of, yaml_outline
from winze_engine.syntax.documents import MAX_FILE_BYTES, SETTINGS_FILE, is_lineage_file

T = TypeVar("T")
Names = tuple[str, ...]

_SECTIONS = {
    "entities": "entity",
    "relationships": "relationship",
    "coverage": "coverage",
    "reconcile": "reconcile",
    "canonical_fields": "canonical_field",
    "metric_templates": "template",
    "metrics": "metric",
    "marts": "mart",
    "exposures": "exposure",
    "steps": "step",
}


class Merged(Struct, frozen=True):
    # With markers around each conflict.
    content: bytes
    # Each is a field, such as `mapping/<name>.expression`.
    conflicts: tuple[str, ...]


def merge_file(
    path: str, base: bytes, ours: bytes, theirs: bytes, marker_size: int = 7
) -> Merged | None:
    """None for a file that is not ours or cannot be read, which is for a merge of lines."""
    versions = base, ours, theirs
    try:
        texts = [_plain_text(data) for data in versions if len(data) <= MAX_FILE_BYTES]
    except UnicodeDecodeError:
        return None
    outlines = _outlines(path, texts) if len(texts) == 3 else None
    if outlines is None:
        return None
    # Each conflict is settled both ways. Both files are then whole, and differ only in conflicts.
    for_us, for_them = _Merger(prefers_ours=True), _Merger(prefers_ours=False)
    settled = [
        render(merger.part(outlines[0], outlines[1], outlines[2], ()))
        for merger in (for_us, for_them)
    ]
    if not for_us.conflicts and _outlines(path, settled[:1]) is None:
        return None  # Such as an alias on one side whose anchor the other removed.
    content = _with_markers(settled[0], settled[1], marker_size)
    if (
        not _changed(*(data.endswith(b"\n") or not data for data in versions))
        and not for_us.conflicts
    ):
        content = content.removesuffix("\n")
    if _changed(*map(_has_crlf, versions)):
        content = content.replace("\n", "\r\n")
    bom = BOM_UTF8 * _changed(*(data.startswith(BOM_UTF8) for data in versions))
    names = (_field_name(path, names, outlines[1], outlines[2]) for names in for_us.conflicts)
    return Merged(bom + content.encode(), tuple(dict.fromkeys(names)))


def _has_crlf(data: bytes) -> bool:
    return 0 < data.count(b"\r\n") == data.count(b"\n")


def _plain_text(data: bytes) -> str:
    text = data.decode("utf-8-sig")
    text = text.replace("\r\n", "\n") if _has_crlf(data) else text
    return text if text.endswith("\n") or not text else text + "\n"


def _changed(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _outlines(path: str, texts: list[str]) -> list[Block] | None:
    if is_lineage_file(path):
        outlines = [lineage_outline(text) for text in texts]
    else:
        counts = [kinds for text in texts if (kinds := kinds_of(text)) is not None]
        is_ours = PurePosixPath(path).name == SETTINGS_FILE or any(any(kinds) for kinds in counts)
        if len(counts) < len(texts) or not (is_ours and any(counts)):
            return None
        several = {kind for kinds in counts for kind, count in kinds.items() if count > 1}
        outlines = [yaml_outline(text, several) for text in texts]
    whole = [
        found
        for found, text in zip(outlines, texts, strict=True)
        if found and render(found) == text
    ]
    return whole if len(whole) == len(texts) else None


class _Merger:
    def __init__(self, prefers_ours: bool) -> None:
        self.conflicts: list[Names] = []
        self._prefers_ours = prefers_ours

    def part(
        self, base: Leaf | Block | None, ours: Leaf | Block, theirs: Leaf | Block, at: Names
    ) -> Leaf | Block:
        if isinstance(ours, Block) and isinstance(theirs, Block):
            base = base or Block(ours.head, {}, ours.tail, ours.style, ours.indent)
            if (
                isinstance(base, Block)
                and len({(b.style, b.indent) for b in (base, ours, theirs)}) == 1
            ):
                return self._block(base, ours, theirs, at)
        if isinstance(ours, Leaf) and isinstance(theirs, Leaf) and not isinstance(base, Block):
            return self._leaf(base, ours, theirs, at)
        texts = base and render(base), render(ours), render(theirs)
        return ours if self._choose(*texts, at) == texts[1] else theirs

    def _leaf(self, base: Leaf | None, ours: Leaf, theirs: Leaf, at: Names) -> Leaf:
        meaning = self._choose(base and base.meaning, ours.meaning, theirs.meaning, at)
        if ours.meaning == theirs.meaning or (
            base and base.meaning in (ours.meaning, theirs.meaning)
        ):
            # A new spelling gives way to a new value, unless it holds a comment that would go too.
            winner = (
                ours
                if ours.meaning == meaning and not (base and ours.text == base.text)
                else theirs
            )
            loser = theirs if winner is ours else ours
            was = base.text if base else ""
            if "#" in loser.text and loser.text != was:
                winner = (
                    ours if self._choose(was, ours.text, theirs.text, at) == ours.text else theirs
                )
        else:
            winner = ours if ours.meaning == meaning else theirs
        return Leaf(
            winner.text,
            self._spacing(base.tail if base else None, ours.tail, theirs.tail, at),
            meaning,
        )

    def _block(self, base: Block, ours: Block, theirs: Block, at: Names) -> Block:
        entries = {}
        for name in _order(base, ours, theirs):
            versions = (block.entries.get(name) for block in (base, ours, theirs))
            if entry := self._entry(*versions, at=(*at, name)):
                entries[name] = entry
        head = self._spacing(base.head, ours.head, theirs.head, at)
        tail = self._spacing(base.tail, ours.tail, theirs.tail, at)
        return Block(head, entries, tail, ours.style, ours.indent)

    def _entry(
        self, base: Entry | None, ours: Entry | None, theirs: Entry | None, *, at: Names
    ) -> Entry | None:
        if ours and theirs:
            lead = self._spacing(base.lead if base else None, ours.lead, theirs.lead, at)
            return Entry(lead, self.part(base.part if base else None, ours.part, theirs.part, at))
        is_kept = self._choose(essence(base), essence(ours), essence(theirs), at)
        return (ours or theirs) if is_kept else None

    def _spacing(self, base: str | None, ours: str, theirs: str, at: Names) -> str:
        """Text between values, where only its comments are worth a conflict."""
        words = [(text or "").split() for text in (base, ours, theirs)]
        if words[1] == words[2]:
            return _changed(base, ours, theirs) or ""
        return ours if self._choose(words[0], words[1], words[2], at) == words[1] else theirs

    def _choose(self, base: T, ours: T, theirs: T, at: Names) -> T:
        if base in (ours, theirs) or ours == theirs:
            return _changed(base, ours, theirs)
        self.conflicts.append(at)
        return ours if self._prefers_ours else theirs


def _order(base: Block, ours: Block, theirs: Block) -> list[str]:
    """That of the side which changed it, with the other's entries after their own neighbours."""
    shared = [
        [n for n in b.entries if n in base.entries and n in ours.entries and n in theirs.entries]
        for b in (base, ours, theirs)
    ]
    first, second = (theirs, ours) if shared[1] == shared[0] != shared[2] else (ours, theirs)
    following: dict[str | None, list[str]] = {}
    neighbour = None
    for name in second.entries:
        if name in first.entries:
            neighbour = name
        else:
            following.setdefault(neighbour, []).append(name)
    order: list[str] = []
    waiting = following.get(None, [])
    for name in first.entries:
        if name in second.entries:
            order += waiting
            waiting = following.get(name, [])
        order.append(name)
    return order + waiting


def _with_markers(ours: str, theirs: str, size: int) -> str:
    if ours == theirs:
        return ours
    a, b = ([line + "\n" for line in text.split("\n")[:-1]] for text in (ours, theirs))
    lines: list[str] = []
    for tag, a_start, a_end, b_start, b_end in SequenceMatcher(None, a, b).get_opcodes():
        if tag == "equal":
            lines += a[a_start:a_end]
        else:
            lines += ["<" * size + " ours\n", *a[a_start:a_end], "=" * size + "\n"]
            lines += [*b[b_start:b_end], ">" * size + " theirs\n"]
    return "".join(lines)


def _field_name(path: str, names: Names, ours: Block, theirs: Block) -> str:
    if not names or is_lineage_file(path):
        return ".".join(name.rstrip("\0") for name in names) or path
    document, *inner = names
    root = (ours.entries.get(document) or theirs.entries[document]).part

    def value(key: str) -> object:
        found = root.entries.get(key) if isinstance(root, Block) else None
        return found.part.meaning if found and isinstance(found.part, Leaf) else ""

    if document.startswith("mapping_version"):
        return ".".join([f"mapping/{value('target')}.{value('source')}", *inner])
    if document.startswith("manifest_version"):
        return ".".join([f"manifest/{value('ref')}@{value('version')}", *inner])
    if len(inner) > 1 and inner[0] in _SECTIONS:
        return f"{_SECTIONS[inner[0]]}/{'.'.join(inner[1:])}"
    return ".".join(inner) or path
