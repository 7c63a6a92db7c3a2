"""Text in a CSV file, which a spreadsheet may open."""


def not_a_formula(text: str) -> str:
    """The text's own apostrophe is doubled, so that a program can always drop the first."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@'")) else text
