"""A model's text as a person is shown it, by the daemon or by a client."""

import unicodedata


def printable(text: str) -> str:
    """Spells out what a reader's program would obey or hide: controls, line ends and the like."""
    return text if text.isprintable() else "".join(c if c.isprintable() else spelt(c) for c in text)


def spelt(character: str) -> str:
    return ascii(character)[1:-1]


def width(text: str) -> int:
    """In the cells of a terminal."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
