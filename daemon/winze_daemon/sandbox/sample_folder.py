"""A model's folder of samples: which file is whose, and how each is to be read."""

import os
from pathlib import Path

import msgspec
import yaml

from winze_daemon.disk.files import read_file
from winze_daemon.sandbox.files.options import Options, stem_of, suffix_of
from winze_daemon.sandbox.readers import SampleFile
from winze_engine import BadRequest
from winze_engine.preview import STEP_OUTPUT

SAMPLES = "samples"


def find_samples(root: Path) -> dict[str, list[str]]:
    """The files by the case-folded name of their source, or `steps/<entity>` for a step's."""
    found: dict[str, list[str]] = {}
    for folder in ("", STEP_OUTPUT):
        for file in sorted((root / SAMPLES / folder).glob("*")):
            if suffix_of(file.name):
                name = folder + stem_of(file.name).casefold()
                found.setdefault(name, []).append(f"{SAMPLES}/{folder}{file.name}")
    return found


def options_file_of(sample: str) -> str:
    return f"{stem_of(sample)}.options.yaml"


def only_sample(root: Path, files: list[str]) -> SampleFile | None:
    if len(files) > 1:
        raise BadRequest(f"{' and '.join(files)} are samples of the same source: keep one")
    if not files:
        return None
    _check_is_inside(root, files[0])
    return SampleFile(files[0], files[0], options_in(root, files[0]), options_file_of(files[0]))


def options_in(root: Path, sample: str) -> Options:
    file = options_file_of(sample)
    if not os.path.lexists(root / file):
        return Options()
    _check_is_inside(root, file)
    try:
        written = read_file(str(root / file), follow_links=True, most=10_000)
        # Every value as text, since a sheet may be called 2024.
        given = yaml.load(written, yaml.BaseLoader) or {}
        if isinstance(given, dict) and given.get("delimiter") in ("tab", "\\t"):
            given["delimiter"] = "\t"
        return msgspec.convert(given, Options, strict=False)
    except (msgspec.ValidationError, yaml.YAMLError, RecursionError, OSError) as error:
        known = ", ".join(Options.__struct_fields__)
        raise BadRequest(f"cannot read {file}: {error}. Its keys are {known}") from None


def _check_is_inside(root: Path, file: str) -> None:
    real = Path(os.path.realpath(root / file))
    # A link in a pull request could otherwise show any file of the machine that checks it.
    if not (real.is_relative_to(root / SAMPLES) and real.is_file()):
        raise BadRequest(f"{file} is not a file within {SAMPLES}/: copy it there")
