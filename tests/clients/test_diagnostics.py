import io
from pathlib import Path

from winze.cli import terminal
from winze.cli.diagnostics import report


class Terminal(io.StringIO):
    def isatty(self):
        return True


def rendered(source_line, marked, stream_type=io.StringIO, **overrides):
    column = source_line.index(marked) + 1
    diagnostic = {
        "code": "unknown-type",
        "severity": "error",
        "message": "no such type",
        "help": "did you mean `string`?",
        "path": "a.yaml",
        "line": 12,
        "end_line": 12,
        "column": column,
        "end_column": column + len(marked),
        "source_line": source_line,
        "related": [],
    }
    report([diagnostic | overrides], Path.cwd() / "model", stream := stream_type())
    return stream.getvalue()


def test_the_carets_sit_under_the_mistake_after_wide_characters():
    related = [{"message": "declared here", "path": "b.yaml", "line": 1, "column": 2}]
    assert rendered("🍎: strng # x", "strng", related=related) == (
        "error[unknown-type]: no such type\n"
        "  --> model/a.yaml:12:4\n"
        "   |\n"
        "12 | 🍎: strng # x\n"
        "   |     ^^^^^\n"
        "   = note: declared here: model/b.yaml:1:2\n"
        "   = help: did you mean `string`?\n\n"
    )


def test_a_long_line_is_cut_around_the_mistake():
    text = rendered("a" * 5000 + "strng" + "b" * 5000, "strng")
    source, carets = text.splitlines()[3:5]
    assert len(source) < 250
    assert source.index("strng") == carets.index("^^^^^")


def test_control_characters_are_spelled_out(capsys):
    nasty = "\x1b[2J\x9b\r\u202e"
    text = rendered(nasty + "strng", "strng", message=nasty, help=nasty, path=nasty)
    terminal.print_indented({nasty: nasty})
    terminal.error(nasty)
    assert (text + "".join(capsys.readouterr())).replace("\n", "").isprintable()


def test_colour_is_for_a_terminal_without_no_color(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[" in rendered("strng", "strng", Terminal)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in rendered("strng", "strng", Terminal)
