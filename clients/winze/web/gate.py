"""What every request passes before any route sees it, and the headers of every response."""

import hmac
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from starlette.datastructures import ImmutableMultiDict
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp

from winze.web.access import Access, Member, is_same_secret
from winze.web.homes import home_of, without_home
from winze.web.rendering import DOOR_SCRIPT, DOOR_SCRIPT_HASH, STYLE, STYLE_HASH, render
from winze.web.team import TeamError

Form = ImmutableMultiDict[str, str]

COOKIE = "winze"
MOST_FORM_BYTES = 1 << 20
SIGN_OUT = "/sign-out"
NEEDS_EDIT = "A change needs the Edit permission, and you have View."

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' '{DOOR_SCRIPT_HASH}'; "
        f"style-src 'self' '{STYLE_HASH}'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, a browser would send our own forms with the Origin `null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Refusal(Exception):
    def __init__(self, status: int, message: str, way_back: str | None = None) -> None:
        super().__init__(message)
        self.status, self.way_back = status, way_back


class Gate(BaseHTTPMiddleware):
    """Leaves `member`, `home`, `csrf` and `form` in the state of a request that it admits."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        super().__init__(app)
        self._access = access

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        request.scope["path"] = without_home(request.scope["path"])
        try:
            response = await self._admit(request) or await _routed(request, call_next)
        except _Refusal as refusal:
            page = render("refused.html", refusal=refusal, style=STYLE, script=DOOR_SCRIPT)
            response = HTMLResponse(page, refusal.status)
        response.headers.update(_HEADERS)
        return response

    async def _admit(self, request: Request) -> Response | None:
        """Answers by itself only to sign someone in or out."""
        is_change = request.method not in ("GET", "HEAD")
        self._check_addresses(request, is_change)
        form = await _read_form(request) if is_change else Form()
        if offered := (form if is_change else request.query_params).get("token", "").strip():
            self._member(offered, "That token is not valid.")
            return _signed_in(request, offered)

        token = request.cookies.get(COOKIE, "")
        member = self._member(token, "Open the address that winze printed, or enter your token.")
        home = request.state.home = home_of(token)
        csrf = hmac.new(token.encode(), b"csrf", "sha256").hexdigest()
        if is_change:
            if not is_same_secret(form.get("csrf", ""), csrf):
                way_back = home + _own_address(request)
                raise _Refusal(403, "This form is from another session.", way_back)
            if request.url.path == SIGN_OUT:
                return _signed_out(home)
            if not member.may_edit:
                raise _Refusal(403, NEEDS_EDIT)
        request.state.member, request.state.csrf, request.state.form = member, csrf, form
        return None

    def _check_addresses(self, request: Request, is_change: bool) -> None:
        host = request.headers.get("host", "")
        try:
            hostname = urlsplit(f"//{host}").hostname
        except ValueError:
            hostname = None
        if not hostname or not self._access.answers_to(hostname):
            raise _Refusal(421, "This server does not answer to that host name.")
        origin = request.headers.get("origin")
        if (is_change or origin) and origin not in (f"http://{host}", f"https://{host}"):
            raise _Refusal(403, "This request did not come from one of winze's own pages.")

    def _member(self, token: str, otherwise: str) -> Member:
        try:
            member = self._access.member(token)
        except TeamError:
            raise _Refusal(503, "The team file cannot be read, so nobody is admitted.") from None
        if member is None:
            raise _Refusal(401, otherwise)
        return member


async def _routed(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await call_next(request)
    if (location := response.headers.get("location", "")).startswith("/"):
        response.headers["location"] = request.state.home + location
    return response


async def _read_form(request: Request) -> Form:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_FORM_BYTES:
            raise _Refusal(413, "A form may hold at most 1 MB.")
    return Form(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def _own_address(request: Request) -> str:
    """Without the token, so that it is safe to share."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    path = "/" + quote(request.scope["path"].lstrip("/"))  # `//name` would be another site.
    return f"{path}?{query}" if query else path


def _signed_in(request: Request, token: str) -> Response:
    home = home_of(token)
    response = RedirectResponse(home + _own_address(request), 303)
    is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, token, path=f"{home}/", httponly=True, samesite="lax", secure=is_tls
    )
    return response


def _signed_out(home: str) -> Response:
    response = RedirectResponse(f"{home}/", 303)
    response.delete_cookie(COOKIE, path=f"{home}/")
    return response
