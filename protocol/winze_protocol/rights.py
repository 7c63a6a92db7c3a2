"""Who may use the files that a process makes. A client uses only a daemon that is like it."""

import os
from threading import Lock

_reading = Lock()


def own_rights() -> str:
    """This process's umask and group, such as `022-1000`."""
    return f"{own_umask():03o}-{os.getegid()}"


def own_umask() -> int:
    """It is read by setting another: a strict one, in case another thread writes meanwhile."""
    with _reading:
        umask = os.umask(0o077)
        os.umask(umask)
    return umask
