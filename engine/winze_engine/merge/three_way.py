"""Merges two versions of a file against their base."""

from codecs import BOM_UTF8
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from winze_engine.cancelling import checkpoint
from winze_engine.merge.lineage_outline import lineage_outline
from winze_engine.merge.merger import Merger, changed
from winze_engine.merge.outline import Block, Leaf, Names, render
from winze_engine.merge.renames import declared
from winze_engine.merge.values import misread, value_of
from winze_engine.merge.yaml_outline import SECTIONS, kinds_of, yaml_outline
from winze_engine.syntax.documents import SETTINGS_FILE, is_lineage_file
from winze_engine.syntax.limits import MAX_FILE_BYTES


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
    old, mine, other = outlines
    # Each conflict is settled both ways. Both files are then whole, and differ only in conflicts.
    for_us, for_them = Merger(texts, prefers_ours=True), Merger(texts, prefers_ours=False)
    trees = [merger.block(old, mine, other, ()) for merger in (for_us, for_them)]
    settled = list(map(render, trees))
    conflicts = [_field_name(path, names, old, *trees) for names in for_us.conflicts]
    if not conflicts:
        reread = _outlines(path, settled[:1])
        if reread is None:
            return None  # Such as an alias on one side whose anchor the other removed.
        conflicts = _surprises(path, trees[0], reread[0], mine, other)
    if conflicts and settled[0] == settled[1]:
        settled = texts[1:]  # No one place is at fault, so every difference is shown.
    content = _with_markers(settled[0], settled[1], marker_size)
    ends_its_line = changed(*(data.endswith(b"\n") or not data for data in versions))
    if not (conflicts or ends_its_line):
        content = content.removesuffix("\n")
    if changed(*map(_has_crlf, versions)):
        content = content.replace("\n", "\r\n")
    bom = BOM_UTF8 if changed(*(data.startswith(BOM_UTF8) for data in versions)) else b""
    return Merged(bom + content.encode(), tuple(dict.fromkeys(conflicts)))


def _surprises(path: str, meant: Block, reread: Block, ours: Block, theirs: Block) -> list[str]:
    """The fields at which a clean merge would say what neither side wrote."""
    doubled = declared(reread) - (declared(ours) | declared(theirs))
    if is_lineage_file(path):
        return [f"{target}.{table}" for target, table in doubled]
    altered = [_field_name(path, names, meant) for names in misread(meant, value_of(reread))]
    return [name for _, name in doubled] + altered


def _has_crlf(data: bytes) -> bool:
    return 0 < data.count(b"\r\n") == data.count(b"\n")


def _plain_text(data: bytes) -> str:
    text = data.decode("utf-8-sig")
    text = text.replace("\r\n", "\n") if _has_crlf(data) else text
    return text if text.endswith("\n") or not text else text + "\n"


def _outlines(path: str, texts: list[str]) -> list[Block] | None:
    if is_lineage_file(path):
        outlines = [lineage_outline(text) for text in texts]
    else:
        counts = [kinds for text in texts if (kinds := kinds_of(text)) is not None]
        is_ours = PurePosixPath(path).name == SETTINGS_FILE or any(any(kinds) for kinds in counts)
        if len(counts) < len(texts) or not (is_ours and any(counts)):
            return None
        outlines = [yaml_outline(text) for text in texts]
    whole = [
        found
        for found, text in zip(outlines, texts, strict=True)
        if found and render(found) == text
    ]
    return whole if len(whole) == len(texts) else None


class _Lines(list[str]):
    """A comparison of many lines is slow, and can be cancelled whenever it reads one."""

    def __getitem__(self, index: Any) -> Any:
        checkpoint()
        return super().__getitem__(index)


def _with_markers(ours: str, theirs: str, size: int) -> str:
    if ours == theirs:
        return ours
    a, b = ([line + "\n" for line in text.split("\n")[:-1]] for text in (ours, theirs))
    lines: list[str] = []
    for tag, a_start, a_end, b_start, b_end in SequenceMatcher(None, _Lines(a), b).get_opcodes():
        if tag == "equal":
            lines += a[a_start:a_end]
        else:
            lines += ["<" * size + " ours\n", *a[a_start:a_end], "=" * size + "\n"]
            lines += [*b[b_start:b_end], ">" * size + " theirs\n"]
    return "".join(lines)


def _field_name(path: str, names: Names, *versions: Block) -> str:
    if not names or is_lineage_file(path):
        return ".".join(name.partition("\0")[0] for name in names) or path
    document, *inner = names
    root = next(v.entries[document].part for v in versions if document in v.entries)

    def value(key: str) -> object:
        found = root.entries.get(key) if isinstance(root, Block) else None
        return found.part.meaning if found and isinstance(found.part, Leaf) else ""

    if document.startswith("mapping_version"):
        return ".".join([f"mapping/{value('target')}.{value('source')}", *inner])
    if document.startswith("manifest_version"):
        return ".".join([f"manifest/{value('ref')}@{value('version')}", *inner])
    if len(inner) > 1 and inner[0] in SECTIONS:
        return f"{SECTIONS[inner[0]]}/{'.'.join(inner[1:])}"
    return ".".join(inner) or path
