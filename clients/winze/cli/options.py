"""Where options are read otherwise than argparse would."""

import argparse
from collections.abc import Sequence
from typing import Any


class CommandParser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)


class _StoreOnce(argparse.Action):
    """An option that takes one value takes it once, where argparse would keep the last."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if option_string:
            given = vars(namespace).setdefault("_given", {})
            if given.setdefault(self.dest, values) != values:
                parser.error(f"{option_string} is given twice, and takes one value")
        setattr(namespace, self.dest, values)


def with_order_attached(argv: Sequence[str]) -> list[str]:
    """argparse would take the value in `--order -revenue` for an option."""
    attached: list[str] = []
    for argument in argv:
        if attached[-1:] == ["--order"] and not argument.startswith("--"):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
