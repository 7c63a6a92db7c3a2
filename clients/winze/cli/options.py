"""An option that takes one value takes it once, where argparse would keep the last."""

import argparse
from typing import Any


class CommandParser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)


class _StoreOnce(argparse.Action):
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
