"""One admitted request, with what a page needs to answer it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from winze.connection import Json
from winze.errors import RpcError, WinzeError
from winze.web.access import Member
from winze.web.gate import Form
from winze.web.homes import with_links_under
from winze.web.model import ServedModel
from winze.web.rendering import render
from winze.web.selectors import address
from winze_protocol import codes

PAGE_SIZE = 100


class Page(NamedTuple):
    """A part of a long list, with the addresses of its neighbours."""

    rows: Sequence[Any]
    start: int
    total: int
    previous: str | None
    next: str | None


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.model: ServedModel = request.app.state.model
        self.member: Member = request.state.member
        self.csrf: str = request.state.csrf
        self.form: Form = request.state.form
        # Read before the page's content, so that a change in between causes a refresh.
        self._revision = self.model.revision

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def number(self, name: str) -> int | None:
        text = self.query(name)
        if text and not (text.isdecimal() and len(text) < 10):
            raise HTTPException(400, f"`{name}` is a whole number, and `{text}` is not one")
        return int(text) if text else None

    @cached_property
    def diagnostics(self) -> list[Json]:
        return self.model.diagnostics()

    @property
    def errors(self) -> list[Json]:
        return [found for found in self.diagnostics if found["severity"] == "error"]

    def offset(self, pager: str = "page") -> int:
        """A page may have several lists, each paged by a parameter of its own."""
        return ((self.number(pager) or 1) - 1) * PAGE_SIZE

    def paged(self, rows: Sequence[Any], pager: str = "page") -> Page:
        start = min(self.offset(pager), _last_offset(len(rows)))
        return self.page(rows[start : start + PAGE_SIZE], start, len(rows), pager)

    def page(self, rows: Sequence[Any], start: int, total: int, pager: str = "page") -> Page:
        """Of rows that are already cut out."""
        last = _last_offset(total)

        def address_of(offset: int) -> str | None:
            given = self.request.query_params
            query: Json = {name: [*filter(None, given.getlist(name))] for name in given}
            query[pager] = offset // PAGE_SIZE + 1
            # One list of several has its pager's name as its id.
            place = "" if pager == "page" else f"#{pager}"
            return address(self.request.url.path, **query) + place if 0 <= offset <= last else None

        previous = address_of(min(start - PAGE_SIZE, last))
        return Page(rows, start, total, previous, address_of(start + PAGE_SIZE))

    def paged_objects(self, kind: str) -> Page:
        """Only one page's objects are fetched, so a large model costs little more than a small."""
        page = self.paged(self.model.find(kind, self.query("q")))
        return page._replace(rows=list(filter(None, map(self.model.get_if_any, page.rows))))

    def show(self, template: str, status: int = 200, **values: object) -> Response:
        try:
            errors = self.errors
        except WinzeError:  # Which is then what this page is about.
            errors = []
        page = render(
            template,
            model_name=self.model.name,
            model_errors=errors,
            member=self.member,
            csrf=self.csrf,
            revision=self._revision,
            query=self.request.query_params,
            **values,
        )
        return HTMLResponse(with_links_under(self.request.state.home, page), status)


def _last_offset(total: int) -> int:
    return max(total - 1, 0) // PAGE_SIZE * PAGE_SIZE


def status_of(error: RpcError) -> int:
    statuses = {
        codes.INVALID_PARAMS: 400,
        codes.REFUSED: 409,
        codes.STALE: 409,
        codes.REJECTED: 422,
    }
    return statuses.get(error.code, 500)
