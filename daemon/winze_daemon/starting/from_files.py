"""A draft from a file, which becomes its source's sample."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from winze_daemon.sandbox.files.options import FORMATS, Options, stem_of, suffix_of
from winze_daemon.sandbox.profiling import profile
from winze_daemon.sandbox.readers import SampleFile, read_sample
from winze_daemon.sandbox.sample_folder import SAMPLES, find_samples, options_file_of, options_in
from winze_daemon.sandbox.sandbox import Sandbox
from winze_daemon.starting.changes import Changes
from winze_engine import BadRequest
from winze_engine.drafting import Draft, Table, entity_name


def add_file(
    changes: Changes,
    sandbox: Sandbox,
    file: Path,
    options: Options,
    draft: Callable[[Table], Draft],
) -> None:
    suffix = suffix_of(file.name)
    if suffix is None:
        known = ", ".join(FORMATS)
        raise BadRequest(f"the name of a sample ends in {known} or .gz, unlike {file.name}")
    if not file.is_file():
        raise BadRequest(f"there is no file {file}")
    name = entity_name(stem_of(file.name))
    taken = find_samples(changes.root).get(name, [])
    if taken and not file.samefile(changes.root / taken[0]):
        raise BadRequest(f"{taken[0]} exists, and `init` overwrites nothing")
    sample = taken[0] if taken else f"{SAMPLES}/{name}{suffix}"
    stored = options_in(changes.root, sample)
    if options not in (stored, Options()):
        changes.add(options_file_of(sample), msgspec.yaml.encode(options))
    # Under a name that DuckDB cannot take for a pattern.
    link = sandbox.folder / f"sample{suffix}"
    link.unlink(missing_ok=True)
    link.symlink_to(file)
    options = stored if options == Options() else options
    changes.notes += read_sample(sandbox, SampleFile(link.name, file.name, options))
    changes.take(draft(profile(sandbox, name)))
    if not taken:
        changes.add_sample(sample, file)
