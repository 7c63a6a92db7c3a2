"""A server on a thread, and a visitor to it without a browser."""

import re
import threading
from contextlib import closing, contextmanager
from functools import partial
from html import unescape
from html.parser import HTMLParser
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from winze.launch import open_connection
from winze.web.app import create_app
from winze.web.homes import home_of
from winze.web.model import ServedModel
from winze.web.server import address_of, create_server, listen

NET = "column:legacy.dbo.Order Header.net"
VAT = "column:legacy.dbo.Order Header.vat"
COUNTRY = "column:legacy.dbo.Order Header.country"
EMAIL = "column:crm.public.contact.email"

MARKUP = "<img src=x onerror=alert(1)>'&</textarea></title>"
MARKUP_FILE = f"""
target t {{
  schema s {{
    table "{MARKUP}" {{
      column "{MARKUP}" string
    }}
  }}
}}

mapping "{MARKUP}" {{
  target target t schema s table "{MARKUP}" column "{MARKUP}"
  source target crm schema public table contact column email as "{MARKUP}"
  expression "{MARKUP}"
  notes "{MARKUP}"
  property "{MARKUP}" "{MARKUP}"
}}
"""


@contextmanager
def serving(folder, access, socket):
    with (
        listen("127.0.0.1", 0, loopback_only=True) as listener,
        closing(ServedModel(str(folder), partial(open_connection, path=socket))) as model,
    ):
        server = create_server(create_app(model, access))
        address = address_of(listener).rstrip("/")
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes
    # The addresses in it that lead to this server, but not under the visitor's home.
    strays: tuple = ()

    @property
    def text(self):
        return self.body.decode()

    @property
    def words(self):
        return " ".join(unescape(re.sub("<[^>]*>", "", self.text)).split())

    @property
    def content(self):
        """The words of the part that follows the files."""
        return self._replace(body=self.body.partition(b'<div id="live">')[2]).words

    @property
    def hidden(self):
        found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.text)
        return {name: unescape(value) for name, value in found}

    @property
    def form(self):
        """The mapping form's fields, as a browser would send them untouched."""
        html = re.sub(
            "(?s)<template>.*?</template>", "", self.text.partition('<form id="mapping"')[2]
        )
        found = re.findall(r'(?s)<input[^>]* name="(\w+)" value="([^"]*)"|<textarea[^>]* name="(\w+)"[^>]*>\n(.*?)<', html)  # fmt: skip
        fields = {}
        for name, value, area, text in found:
            fields.setdefault(name or area, []).append(unescape(value or text))
        return fields

    @property
    def links(self):
        return {
            unescape(link).partition("#")[0] for link in re.findall('href="(/[^"]*)"', self.text)
        }


class _Addresses(HTMLParser):
    """A parser, so as to see what the server's own pattern misses."""

    def __init__(self):
        super().__init__()
        self.found = []

    def handle_starttag(self, tag, attributes):
        names = ("href", "src", "srcset", "action", "data", "poster")
        self.found += [value for name, value in attributes if value and name.endswith(names)]


def addresses_in(body, headers):
    parser = _Addresses()
    if headers.get("content-type", "").startswith("text/html"):
        parser.feed(body.decode())
    return parser.found


class Visitor:
    def __init__(self, address, token=None):
        self.address, self.cookie, self.home = address, None, ""
        if token:
            self.cookie = self.get("/", token=token).headers["set-cookie"].partition(";")[0]
            self.home = home_of(token)

    def request(self, method, path, form=None, **headers):
        """`path`, and the addresses in the reply, are without the visitor's home."""
        usual = {"cookie": self.cookie, "origin": self.address if method == "POST" else None}
        sent = {name: value for name, value in (usual | headers).items() if value}
        with closing(HTTPConnection(urlsplit(self.address).netloc)) as connection:
            connection.request(method, self.home + path, form and urlencode(form, doseq=True), sent)
            reply = connection.getresponse()
            given = {name: value.removeprefix(self.home) for name, value in reply.getheaders()}
            body = reply.read()
            addresses = [reply.getheader("location", ""), *addresses_in(body, given)]
            strays = (
                a for a in addresses if a.startswith("/") and not a.startswith(f"{self.home}/")
            )
            return Reply(reply.status, given, body.replace(self.home.encode(), b""), tuple(strays))

    def get(self, path, /, **query):
        return self.request("GET", f"{path}?{urlencode(query)}" if query else path)

    def filled_form(self, editing="", **typed):
        hidden = self.get("/mappings/form", name=editing).hidden
        return hidden | {"name": editing or "fresh", "target": EMAIL, "source": NET} | typed

    def edit(self, name):
        return self.get("/mappings/form", name=name).form

    def delete(self, form):
        return self.request("POST", "/mappings/delete", form)

    def save(self, form, **headers):
        return self.request("POST", "/mappings/form", form, **headers)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def crawl(visitor):
    """Every page that links lead to, but for previews and lineage's many queries."""
    pages, waiting = {}, {"/", "/search?q=r"}
    while waiting:
        path = waiting.pop()
        pages[path] = visitor.get(path)
        waiting |= {
            link
            for link in pages[path].links - pages.keys()
            if not link.startswith(("/lineage?", "/preview?"))
        }
    return pages


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
