"""Every route. None takes a folder, a file or the name of an RPC method."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from winze.errors import RpcError, WinzeError
from winze.web.access import Access
from winze.web.gate import SIGN_OUT, Gate
from winze.web.model import ServedModel
from winze.web.pages import browsing, changes, lineage, mappings, objects, preview
from winze.web.rendering import STATIC
from winze.web.visit import Visit, status_of

ROUTES: list[tuple[str, str, Callable[[Visit], Response]]] = [
    ("GET", "/", browsing.overview),
    ("GET", "/model/{kind}", browsing.listing),
    ("GET", "/search", browsing.search),
    ("GET", "/diagnostics", browsing.diagnostics),
    ("GET", "/revision", browsing.revision),
    ("GET", "/object", objects.show),
    ("GET", "/preview", preview.show),
    ("GET", "/mappings", mappings.listing),
    ("GET", "/mappings/form", mappings.form),
    ("POST", "/mappings/form", mappings.save),
    ("POST", "/mappings/delete", mappings.delete),
    ("GET", "/lineage", lineage.show),
    ("GET", "/lineage/report", lineage.report),
    ("GET", "/suggestions", lineage.suggestions),
    ("GET", "/changes", changes.show),
    # Signing in leads back to the address that was refused, which may be where a form was sent.
    ("GET", "/mappings/delete", mappings.back_from_delete),
    ("GET", SIGN_OUT, lambda visit: RedirectResponse("/", 303)),
]


def create_app(model: ServedModel, access: Access) -> Starlette:
    routes = [Route(path, _endpoint(page), methods=[method]) for method, path, page in ROUTES]
    app = Starlette(
        routes=[*routes, Mount("/static", StaticFiles(directory=STATIC))],
        middleware=[Middleware(Gate, access)],
        exception_handlers=dict.fromkeys((HTTPException, WinzeError), _error_page),
    )
    app.state.model = model
    return app


def _endpoint(page: Callable[[Visit], Response]) -> Callable[[Request], Response]:
    return lambda request: page(Visit(request))


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = status_of(error) if isinstance(error, RpcError) else 503, str(error)
    return Visit(request).show("error.html", status, message=message)
