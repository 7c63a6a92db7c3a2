"""Telling a repository's specs from the YAML of its other tools."""

from pathlib import Path
from posixpath import basename

from winze_daemon.disk.files import read_file, skipping_unreadable
from winze_daemon.disk.git import working_files
from winze_daemon.disk.scope import as_text
from winze_engine import is_spec, is_yaml_file, with_checkpoints
from winze_protocol.review import YamlFiles


def yaml_files(folder: Path) -> YamlFiles:
    found = YamlFiles(specs=[], others=[])
    for path in with_checkpoints(filter(is_yaml_file, working_files(folder))):
        with skipping_unreadable():  # Such as a link, or a file outside a sparse checkout.
            data = read_file(str(folder / path), follow_links=False)
            (found.specs if is_spec(basename(path), data) else found.others).append(as_text(path))
    return found
