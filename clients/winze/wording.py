"""Words that every front end uses."""


def printable(text: str) -> str:
    """Spells out what a terminal would obey or hide: controls, line ends, direction marks."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
