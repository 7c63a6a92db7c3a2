"""The secret path under which each token's pages are, such as `/~3f9a…`.

A browser sends a cookie to every port of its host, but only under the cookie's path. So no other
server gets one whose path it cannot guess. Routes and templates know nothing of it.
"""

import hmac
import re

_HOME = re.compile(r"^/~\w+")
# Only in a tag, which no escaped text can open.
_BEFORE_AN_ADDRESS = re.compile(r'(<\w[^<>]*\s(?:href|src|action)=")(?=/)')


def home_of(token: str) -> str:
    return "/~" + hmac.new(token.encode(), b"home", "sha256").hexdigest()[:24]


def without_home(path: str) -> str:
    return _HOME.sub("", path) or "/"


def with_links_under(home: str, page: str) -> str:
    return _BEFORE_AN_ADDRESS.sub(rf"\1{home}", page)
