"""Reads a `.lineage` file, going on past every mistake.

It works on the tokens' text alone and refers to them by number. Lines and columns are worked out
only for the files that a reply needs them of.
"""

import json
import re
from collections.abc import Callable, Mapping
from sys import intern
from typing import Any, NoReturn

from msgspec import Struct

from winze_engine.cancelling import checkpoint
from winze_engine.diagnostics import Steps, listed, suggest
from winze_engine.syntax.declarations import Declaration
from winze_selectors import Ref, escape

TOKEN = re.compile(r'\n|#[^\n]*|"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"?|\w+|\S')
WORD = re.compile(r"\w+")

_MOST_MISTAKES = 200
_LONGEST_NAME = 1000
# One for all the mappings that have none, since nothing changes a spec.
_EMPTY: dict[str, Any] = {}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f]")


class DeclaredTable(Struct, frozen=True, gc=False):
    table: Ref
    # Each with its type as written, which means nothing to winze.
    columns: dict[str, str]


class Input(Struct, frozen=True, gc=False):
    source: Ref
    alias: str | None = None


class DeclaredMapping(Struct, frozen=True, gc=False):
    target: Ref | None
    inputs: tuple[Input, ...]
    expression: str | None = None
    filter: str | None = None
    notes: str | None = None
    properties: dict[str, str] = {}
    # A line of it could not be read, so what it seems to lack may be there.
    is_partial: bool = False
    # Once it is resolved: the type of each column that it reads in a library or a sibling model.
    external_types: dict[str, str | None] = {}


class Mistake(Struct, frozen=True):
    code: str
    message: str
    help: str
    token: int


class _Abandoned(Exception):
    """The rest of this statement cannot be understood."""


def tokens_of(text: str) -> list[str]:
    """The text's line ends must be `\\n`."""
    return TOKEN.findall(text)


class Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.declarations: list[Declaration] = []
        self.mistakes: list[Mistake] = []
        # The words that recovery passed over, which may have declared something.
        self.skipped: set[str] = set()
        # The first and last token of each declaration's name and of each of its parts.
        self.places: dict[Steps, tuple[int, int]] = {}
        # The first token of each statement, and the closing brace of each declaration.
        self.statements: set[int] = set()
        self.extents: dict[int, tuple[int, int]] = {}
        self._tokens = [*tokens, "", "", ""]
        self._next = 0
        self._block({"target": self._target, "mapping": self._mapping}, (), None)

    def _target(self) -> None:
        target = self._name("target")
        self._braces({"schema": lambda: self._schema(target)}, ())

    def _schema(self, target: str) -> None:
        schema = self._name("schema")
        self._braces({"table": lambda: self._table(target, schema)}, ("schema",))

    def _table(self, target: str, schema: str) -> None:
        number, first = len(self.declarations), self._next - 1
        table = Ref(target, schema, self._name("table"))
        self._place(first + 1, number)
        columns: dict[str, str] = {}
        self._braces({"column": lambda: self._column(columns, number)}, ("schema", "table"))
        spec = DeclaredTable(table, dict(sorted(columns.items())))
        link = ("schema", intern(f"{escape(target)}.{escape(schema)}"))
        self._declare(Declaration("table", table.table_name, spec, (number,), (link,)), first)

    def _column(self, columns: dict[str, str], number: int) -> None:
        first = self._next
        name = self._name("column")
        if name in columns:
            self._refuse(
                f"the column `{name}` is declared twice", "keep one", first, "duplicate-name"
            )
        self._place(first, number, name)
        columns[name] = ""
        columns[name] = self._name("type", after=name)
        if self._tokens[self._next] == "(":
            start = self._next
            while (token := self._tokens[self._next]) != ")":
                if not (self._next == start or token == "," or WORD.fullmatch(token)):
                    self._refuse("this bracket is not closed", "add `)`", start)
                self._next += 1
            self._next += 1
            columns[name] += "".join(self._tokens[start : self._next])

    def _mapping(self) -> None:
        number, first, before = len(self.declarations), self._next - 1, len(self.mistakes)
        name = self._name("mapping")
        self._place(first + 1, number)
        targets: list[Ref] = []
        inputs: list[Input] = []
        texts: dict[str, str] = {}
        properties: dict[str, str] = {}

        def target() -> None:
            if targets:
                self._refuse("a mapping has one target", "write a mapping for each", self._next - 1)
            targets.append(self._reference(number, "target"))

        def source() -> None:
            reference, alias = self._reference(number, "source", len(inputs)), None
            if self._accept("as"):
                alias = self._string() if self._tokens[self._next] == '""' else self._name("alias")
                self._place(self._next - 1, number, "source", len(inputs), "as")
            inputs.append(Input(reference, alias or None))

        def text(values: dict[str, str], key: str) -> None:
            start = self._next - 1
            if key in values:
                self._refuse(f"`{key}` is given twice", "keep one", start, "repeated-key")
            values[key] = self._string()
            steps = ("property", key) if values is properties else (key,)
            self._place(start, number, *steps)

        statements: dict[str, Callable[[], None]] = {
            "target": target,
            "source": source,
            "expression": lambda: text(texts, "expression"),
            "filter": lambda: text(texts, "filter"),
            "notes": lambda: text(texts, "notes"),
            "property": lambda: text(properties, self._name("property")),
        }
        self._braces(statements, ())
        spec = DeclaredMapping(
            targets[0] if targets else None,
            tuple(inputs),
            texts.get("expression"),
            texts.get("filter"),
            texts.get("notes"),
            properties=dict(sorted(properties.items())) or _EMPTY,
            is_partial=len(self.mistakes) > before,
            external_types=_EMPTY,
        )
        links = tuple(("sibling", i.source.model) for i in inputs if i.source.model is not None)
        self._declare(Declaration("declared", name, spec, (number,), links), first)

    def _reference(self, *steps: str | int) -> Ref:
        first = self._next
        parts: dict[str, str] = {}
        for key in ("library", "model", "target", "schema", "table", "column"):
            if not (key == "model" and parts) and self._accept(key):
                parts[key] = self._name(key)
                self._place(self._next - 1, *steps, key)
            elif key in ("target", "schema", "table"):
                help = "write `target <name> schema <name> table <name>`, then any `column <name>`"
                self._refuse(f"expected `{key}`, found {self._found()}", help)
        self._place(first, *steps)
        return Ref(**parts)

    def _braces(self, statements: Mapping[str, Callable[[], None]], outer: tuple[str, ...]) -> None:
        opened = self._next - 1
        if not self._accept("{"):
            if self._tokens[self._next][:1] not in ("\n", "#", ""):
                help = "put a name that is not a plain word in double quotes"
                self._refuse(f"expected `{{`, found {self._found()}", help)
            self._note("expected `{` after this", "add it", opened)
        self._block(statements, outer, opened)

    def _block(
        self,
        statements: Mapping[str, Callable[[], None]],
        outer: tuple[str, ...],
        opened: int | None,
    ) -> None:
        while len(self.mistakes) < _MOST_MISTAKES:
            checkpoint()
            start = self._next = self._upcoming()
            token = self._tokens[start]
            if opened is not None and (not token or self._starts_outer(token, outer)):
                # One lost brace leaves every block around it open too.
                if not (self.mistakes and self.mistakes[-1].code == "unclosed"):
                    self._note("this block is not closed", "add `}`", opened, "unclosed")
                return
            if not token:
                return
            self._next += 1
            self.statements.add(start)
            if token == "}" and opened is not None:
                return
            try:
                if token not in statements:
                    self._next = start
                    help = "remove it" if token == "}" else suggest(token, statements, "")
                    self._refuse(f"expected {listed(statements)}, found {self._found()}", help)
                statements[token]()
            except _Abandoned:
                self._skip_statement(start)

    def _starts_outer(self, token: str, outer: tuple[str, ...]) -> bool:
        opens = self._tokens[self._next + 2] == "{"
        return token == "mapping" or (opens and (token == "target" or token in outer))

    def _skip_statement(self, start: int) -> None:
        """To the end of its line, or of the block that it opens."""
        self._next = max(self._next, start + 1)
        depth = self._tokens[start : self._next].count("{")
        while (token := self._tokens[self._next]) and (depth or token not in ("\n", "}")):
            if token == "mapping" and self._tokens[self._next - 1] == "\n":
                break
            depth += (token == "{") - (token == "}")
            self._next += 1
        self.skipped.update(WORD.findall(" ".join(self._tokens[start : self._next])))

    def _upcoming(self) -> int:
        position = self._next
        while self._tokens[position][:1] in ("\n", "#"):
            position += 1
        return position

    def _accept(self, keyword: str) -> bool:
        """A statement may go on at a keyword on the next line."""
        position = self._next if self._tokens[self._next] == keyword else self._upcoming()
        if self._tokens[position] != keyword:
            return False
        self._next = position + 1
        return True

    def _name(self, noun: str, after: str = "") -> str:
        token = self._tokens[self._next]
        if token[:1] == '"':
            name = self._string()
        elif WORD.match(token):
            name = token
            self._next += 1
        else:
            help = (
                f"write one, as in `column {after} string`" if after else "write one on this line"
            )
            self._refuse(f"expected a name for the {noun}, found {self._found()}", help)
        if not 0 < len(name) <= _LONGEST_NAME or _UNPRINTABLE.search(name):
            message = f"a name has 1 to {_LONGEST_NAME} characters, and no control characters"
            self._refuse(message, "choose another", self._next - 1, "bad-name")
        if self._tokens[self._next] in ("-", ".", "/"):
            self._refuse("this name is not a plain word", "put it in double quotes", self._next - 1)
        return intern(name)

    def _string(self) -> str:
        token = self._tokens[self._next]
        if token[:1] != '"':
            self._refuse(f"expected a string, found {self._found()}", "put it in double quotes")
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            help = 'close it on this line, and escape as JSON does: `\\"`, `\\\\`, `\\n`'
            self._refuse("this string is not closed, or has a bad escape", help)
        self._next += 1
        return text

    def _found(self) -> str:
        token = self._tokens[self._next]
        return "the end of the line" if token[:1] in ("\n", "#", "") else f"`{token[:60]}`"

    def _place(self, first: int, *steps: str | int) -> None:
        self.places[steps] = first, self._next - 1

    def _declare(self, declaration: Declaration, first: int) -> None:
        self.extents[len(self.declarations)] = first, self._next - 1
        self.declarations.append(declaration)

    def _note(self, message: str, help: str, token: int, code: str = "syntax") -> None:
        self.mistakes.append(Mistake(code, message, help, token))

    def _refuse(
        self, message: str, help: str, token: int | None = None, code: str = "syntax"
    ) -> NoReturn:
        self._note(message, help, self._next if token is None else token, code)
        raise _Abandoned
