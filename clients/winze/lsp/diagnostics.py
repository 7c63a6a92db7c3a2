"""A model's diagnostics in the editor's terms, converted only where they have changed."""

from collections import defaultdict

import msgspec
from lsprotocol import types as lsp

from winze.lsp.positions import Snapshot
from winze_protocol.messages import Checked, Diagnostic

_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class Diagnostics:
    def __init__(self) -> None:
        self.by_uri: dict[str, list[lsp.Diagnostic]] = {}
        self._by_path: dict[str, list[Diagnostic]] = {}

    def update(self, checked: object, texts: Snapshot) -> list[str]:
        """Take the result of `model.check`, and return the URIs that must be published again."""
        by_path = defaultdict(list)
        for found in msgspec.convert(checked, Checked).diagnostics:
            by_path[found.path].append(found)
        changed = {
            texts.file(path).as_uri(): [_converted(found, texts) for found in by_path.get(path, ())]
            for path in sorted(by_path.keys() | self._by_path.keys())
            if by_path.get(path) != self._by_path.get(path)
        }
        self._by_path = by_path
        self.by_uri = {uri: found for uri, found in (self.by_uri | changed).items() if found}
        return list(changed)


def _converted(found: Diagnostic, texts: Snapshot) -> lsp.Diagnostic:
    related = [
        lsp.DiagnosticRelatedInformation(texts.location(r), r.message) for r in found.related
    ]
    return lsp.Diagnostic(
        range=texts.range(found),
        message=f"{found.message}\n{found.help}".strip(),
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="winze",
        related_information=related or None,
    )
