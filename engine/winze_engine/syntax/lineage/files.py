"""A `.lineage` file's text, the positions in it, and its one tidy layout."""

import json
from bisect import bisect_right
from functools import cached_property

from winze_engine.cancelling import checkpoint
from winze_engine.diagnostics import Span, Steps
from winze_engine.syntax.lineage.parser import TOKEN, WORD, Parser, tokens_of
from winze_engine.syntax.yaml.positions import text_of
from winze_engine.syntax.yaml.tree import Flaw

_TEXTS = ("expression", "filter", "notes")


class LineageFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.data = data
        self._path = path
        self._text = text_of(data).replace("\r\n", "\n").replace("\r", "\n")
        self.tokens = tokens_of(self._text)
        self.parsed = Parser(self.tokens)

    def flaws(self) -> list[Flaw]:
        try:
            self.data.decode(json.detect_encoding(self.data))
        except UnicodeDecodeError:
            at = self._text.find("\ufffd")
            span = self._between(at, at + 1)
            return [Flaw("encoding", "this is not UTF-8 text", "save the file as UTF-8", span)]
        return [
            Flaw(
                mistake.code, mistake.message, mistake.help, self.over(mistake.token, mistake.token)
            )
            for mistake in self.parsed.mistakes
        ]

    def line(self, number: int) -> str:
        start = self._line_starts[min(number, len(self._line_starts)) - 1]
        return self._text[start : start + 4000].partition("\n")[0]

    def span(self, steps: Steps, on_key: bool) -> Span:
        """The first step is the declaration's number. A missing step gives what holds it."""
        while steps and steps not in self.parsed.places:
            steps = steps[:-1]
        return self.over(*self.parsed.places[steps]) if steps else Span(self._path)

    def value(self, steps: Steps) -> str:
        """A name, without its quotes."""
        token = self.tokens[self.parsed.places[steps][1]]
        return str(json.loads(token, strict=False)) if token[0] == '"' else token

    def over(self, first: int, last: int) -> Span:
        if last >= len(self.tokens):
            return self._between(len(self._text), len(self._text))
        end = self._offsets[last] + (len(self.tokens[last]) if self.tokens[last] != "\n" else 0)
        return self._between(self._offsets[first], end)

    def formatted(self) -> str:
        """A statement to a line, in the order written. Only for a file without flaws."""
        lines: list[str] = []
        depth = line_ends = 0
        statement: list[str] = []
        comments: list[str] = []

        def end_statement() -> None:
            nonlocal depth
            checkpoint()
            if statement:
                depth -= statement[0] == "}"
                # Comments from inside a statement that ran over several lines go above it.
                lines.extend("  " * depth + comment for comment in comments[:-1])
                lines.append("  ".join(["  " * depth + _spaced(statement), *comments[-1:]]))
                depth += statement[-1] == "{"
            statement.clear()
            comments.clear()

        for number, token in enumerate(self.tokens):
            if token == "\n":
                line_ends += 1
                continue
            is_comment = token.startswith("#")
            if number in self.parsed.statements or (is_comment and self._stands_alone(number)):
                closes_a_top_block = statement == ["}"] and depth == 1
                end_statement()
                follows_a_blank = line_ends > 1 and token != "}" and not _opens(lines)
                if closes_a_top_block or follows_a_blank:
                    lines.append("")
            if not is_comment:
                statement.append(token)
            elif statement:
                comments.append(token.rstrip())
            else:
                lines.append("  " * depth + token.rstrip())
            line_ends = 0
        end_statement()
        return "".join(line + "\n" for line in lines)

    def _stands_alone(self, comment: int) -> bool:
        """Whether it is on a line of its own, between two statements."""
        return comment in self._between_statements and (
            comment == 0 or self.tokens[comment - 1] == "\n"
        )

    @cached_property
    def _between_statements(self) -> set[int]:
        """The tokens from which only comments and line ends lead to a statement, or to the end."""
        found = {len(self.tokens), *self.parsed.statements}
        for number in reversed(range(len(self.tokens))):
            if self.tokens[number][0] in "\n#" and number + 1 in found:
                found.add(number)
        return found

    @cached_property
    def _offsets(self) -> list[int]:
        return [match.start() for match in TOKEN.finditer(self._text)]

    @cached_property
    def _line_starts(self) -> list[int]:
        ends = (at for at, token in zip(self._offsets, self.tokens, strict=True) if token == "\n")
        return [0, *(at + 1 for at in ends)]

    def _between(self, start: int, end: int) -> Span:
        line, last = (bisect_right(self._line_starts, offset) for offset in (start, end))
        starts = self._line_starts
        return Span(
            self._path, line, start - starts[line - 1] + 1, last, end - starts[last - 1] + 1
        )


def _opens(lines: list[str]) -> bool:
    """Whether nothing has been written since the file or a block began."""
    code = [token for token in tokens_of(lines[-1]) if token[0] != "#"] if lines else ["{"]
    return code[-1:] == ["{"]


def _spaced(statement: list[str]) -> str:
    text = ""
    for position, token in enumerate(statement):
        before = statement[position - 1] if position else ""
        is_last = position == len(statement) - 1
        is_text = (is_last and statement[0] in (*_TEXTS, "property")) or (
            before == "model" and position == 2
        )
        if token[0] == '"' and not is_text and WORD.fullmatch(token[1:-1]):
            token = token[1:-1]
        text += (
            token
            if not position or token in ("(", ",", ")") or before in ("(", ",")
            else " " + token
        )
    return text
