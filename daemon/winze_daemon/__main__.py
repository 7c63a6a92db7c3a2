"""`python -m winze_daemon`, which `winze daemon` and the clients run."""

import argparse
import gc
import logging
import os
import signal
import sys
from pathlib import Path

from winze_daemon.listening import AlreadyServed, Listening
from winze_protocol.address import build_hash, default_socket


def main() -> None:
    args = _parser().parse_args()
    _heed_signals()
    listening = None
    try:
        if not args.stdio:
            path = (args.socket or default_socket()).absolute()
            listening = Listening(path)
            if args.detach:
                _detach(log=path.with_name(f"{path.name}.log"))
    except AlreadyServed as error:
        sys.exit(0 if args.detach else f"error: {error}")
    except OSError as error:
        sys.exit(f"error: cannot listen: {error}")
    _serve(listening, args.idle_seconds)
    # Skip the interpreter's clean-up, which would free a large model object by object and wait
    # for threads that nobody is listening to.
    os._exit(0)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m winze_daemon")
    transport = parser.add_mutually_exclusive_group()
    transport.add_argument("--stdio", action="store_true", help="serve one client")
    transport.add_argument("--socket", type=Path, help="serve many (default: the shared socket)")
    parser.add_argument("--detach", action="store_true", help="return once the socket listens")
    parser.add_argument("--idle-seconds", type=float, default=30 * 60)
    return parser


def _heed_signals() -> None:
    """Whoever started the daemon may ignore or block them, which it and its children inherit."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Or a failure of Git's passes for success.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # Or a sandbox or a fork has no time limit.


def _detach(log: Path) -> None:
    errors = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    if os.fork():
        os._exit(0)
    os.setsid()
    os.dup2(errors, 2)
    os.close(errors)


def _serve(listening: Listening | None, idle_seconds: float) -> None:
    build = build_hash()  # Before the code is loaded, so that no upgrade falls in between.
    # Loading makes millions of objects that stay, and the default collects after every 700.
    gc.set_threshold(200_000, 10, 20)
    # Imported only now, so that a daemon that loses the race for the socket costs little.
    import anyio

    from winze_daemon.server import Server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if listening:
        anyio.run(lambda: Server(build).serve_socket(listening, idle_seconds))
    else:
        anyio.run(lambda: Server(build).serve_stdio())


if __name__ == "__main__":
    main()
