"""Who may come in."""

import secrets
from hmac import compare_digest
from ipaddress import ip_address
from typing import NamedTuple, Protocol


class Member(NamedTuple):
    # None outside team mode.
    name: str | None
    may_edit: bool


class Access(Protocol):
    def member(self, token: str) -> Member | None: ...

    def answers_to(self, hostname: str) -> bool: ...


class Solo:
    """The person who started the server, known by a token that lasts as long as it does."""

    def __init__(self) -> None:
        self.token = new_token()

    def member(self, token: str) -> Member | None:
        return Member(None, may_edit=True) if is_same_secret(token, self.token) else None

    def answers_to(self, hostname: str) -> bool:
        # Any other name is one that a stranger's DNS has pointed at this machine.
        return hostname == "localhost" or is_loopback(hostname)


def new_token() -> str:
    return secrets.token_hex(24)


def is_same_secret(given: str, known: str) -> bool:
    return compare_digest(given.encode(), known.encode())


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
