"""A file that cannot be read for a moment has no part in later answers."""

import errno
import os
import time
from contextlib import closing, contextmanager, suppress

import pytest

from tests.daemon.support import save
from tests.handwritten.manifests import manifest_of
from winze_daemon.disk import tree
from winze_daemon.disk.output_folder import OutputConflict
from winze_daemon.workspace.workspace import Workspace
from winze_protocol.messages import CompileParams

PROJECTS = {
    "winze.yaml": "dbt: {manifest: dbt/target/manifest.json}\nsqlmesh: {project: mesh}\n",
    "dbt/dbt_project.yml": "name: shop\nmodel-paths: [sql]\n",
    "dbt/sql/m.sql": "select 1 as x",
    "dbt/target/manifest.json": manifest_of({"m": "SELECT 1 AS x"}),
    "mesh/models/daily.sql": "MODEL (name reports.daily);\nSELECT 1 AS takings",
}


@pytest.fixture(autouse=True)
def no_file_is_young(monkeypatch):
    """A young file is read again whatever happened."""
    monkeypatch.setattr(tree, "_TOO_YOUNG_NS", -(10**12))


@contextmanager
def out_of_descriptors_at(file):
    real_open, failures = os.open, []

    def failing_open(path, *rest, **options):
        if os.path.normpath(path) == str(file):
            failures.append(path)
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE), path)
        return real_open(path, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "open", failing_open)
        yield
    assert failures


def messages(workspace):
    return [found.message for found in workspace.engine({}).diagnostics()]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("path", ["apple.yaml", *PROJECTS])
def test_it_is_read_again(model, path):
    for name, text in PROJECTS.items():
        save(model / name, text)
    later = time.time() + 60
    os.utime(model / "dbt/sql/m.sql", (later, later))
    with closing(Workspace(model)) as workspace:
        with out_of_descriptors_at(model / path), suppress(OSError):
            messages(workspace)
        assert messages(workspace) == ["`dbt/target/manifest.json` is older than `dbt/sql/m.sql`"]


@pytest.mark.usefixtures("either_way")
def test_it_hides_no_clash_with_the_teams_model(model, tmp_path):
    out, params = tmp_path / "out", CompileParams()
    with closing(Workspace(model)) as workspace:
        workspace.write(params, out)
        save(out / "models/team.sql", "MODEL (name silver.apple);\nSELECT 1 AS id")
        with out_of_descriptors_at(out / "models/team.sql"), pytest.raises(OSError, match="many"):
            workspace.write(params, out)
        with pytest.raises(OutputConflict):
            workspace.write(params, out)
