"""The daemon's Markdown, in the form that the editor can show."""

import re

from lsprotocol import types as lsp

# All that the daemon writes: an escaped character, code between fences, and bold.
_MARKUP = re.compile(r"\\(?P<escaped>.)|(?P<fence>`+) ?(?P<code>.*?) ?(?P=fence)|\*\*")


def hover_content(markdown: str, capabilities: lsp.ClientCapabilities) -> lsp.MarkupContent:
    """An editor lists its formats, the best first. One that lists none has promised no Markdown."""
    hover = capabilities.text_document and capabilities.text_document.hover
    formats = (hover and hover.content_format) or [lsp.MarkupKind.PlainText]
    if formats[0] == lsp.MarkupKind.Markdown:
        return lsp.MarkupContent(lsp.MarkupKind.Markdown, markdown)
    plain = _MARKUP.sub(lambda found: found["escaped"] or found["code"] or "", markdown)
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, plain)
