"""What the daemon and its clients agree on.

`messages` and `methods` need msgspec. The other modules use the standard library alone, because
the command line imports them on every run.
"""
