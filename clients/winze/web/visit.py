"""One admitted request, with what a page needs to answer it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from winze.errors import RpcError
from winze.web.access import Member
from winze.web.gate import Form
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

    def paged(self, rows: Sequence[Any]) -> Page:
        last = max(1, -(-len(rows) // PAGE_SIZE))
        number = min(self.number("page") or 1, last)

        def address_of(other: int) -> str | None:
            query = {**self.request.query_params, "page": other}
            return address(self.request.url.path, **query) if 1 <= other <= last else None

        start = (number - 1) * PAGE_SIZE
        shown = rows[start : start + PAGE_SIZE]
        return Page(shown, start, len(rows), address_of(number - 1), address_of(number + 1))

    def paged_objects(self, kind: str) -> Page:
        """Only one page's objects are fetched, so a large model costs little more than a small."""
        page = self.paged(self.model.find(kind, self.query("q")))
        return page._replace(rows=list(filter(None, map(self.model.get_if_any, page.rows))))

    def show(self, template: str, status: int = 200, **values: object) -> Response:
        page = render(
            template,
            model_name=self.model.name,
            member=self.member,
            csrf=self.csrf,
            revision=self._revision,
            query=self.request.query_params,
            **values,
        )
        return HTMLResponse(page, status)


def status_of(error: RpcError) -> int:
    statuses = {
        codes.INVALID_PARAMS: 400,
        codes.REFUSED: 409,
        codes.STALE: 409,
        codes.REJECTED: 422,
    }
    return statuses.get(error.code, 500)
