"""The engine's values in the protocol's shapes."""

from collections.abc import Iterable

from msgspec.structs import asdict

from winze_engine.diagnostics import Diagnostic
from winze_protocol import messages


def wire_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[messages.Diagnostic]:
    return [
        messages.Diagnostic(
            **asdict(found.span),
            code=found.code,
            severity=found.severity,
            message=found.message,
            help=found.help,
            related=[messages.Related(**asdict(r.span), message=r.message) for r in found.related],
            source_line=found.source_line,
        )
        for found in diagnostics
    ]
