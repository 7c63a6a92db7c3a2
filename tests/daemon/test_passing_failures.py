"""A file that cannot be read for a moment has no part in later answers."""

import errno
import os
import time
from contextlib import closing, contextmanager

import pytest

from tests.daemon.support import save, spec
from tests.handwritten.manifests import manifest_of
from winze_daemon.disk import tree
from winze_daemon.disk.output_folder import OutputConflict
from winze_daemon.subscription import Subscription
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


@pytest.fixture
def workspace(model):
    with closing(Workspace(model)) as workspace:
        yield workspace


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@contextmanager
def out_of_descriptors_at(location, times=float("inf")):
    failures = []

    def failing(real):
        def call(path, *rest, **options):
            if os.path.normpath(str(path)) == str(location) and len(failures) < times:
                failures.append(path)
                raise OSError(errno.EMFILE, os.strerror(errno.EMFILE), path)
            return real(path, *rest, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "open", failing(os.open))
        patch.setattr(os, "scandir", failing(os.scandir))
        yield
    assert failures


def messages(workspace):
    return [found.message for found in workspace.engine({}).diagnostics()]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("path", ["apple.yaml", "dbt/sql", "mesh/models", *PROJECTS])
def test_it_fails_one_request_and_is_then_read_again(workspace, model, path):
    for name, text in PROJECTS.items():
        save(model / name, text)
    later = time.time() + 60
    os.utime(model / "dbt/sql/m.sql", (later, later))
    with out_of_descriptors_at(model / path, times=1), pytest.raises(OSError, match="many"):
        messages(workspace)
    assert messages(workspace) == ["`dbt/target/manifest.json` is older than `dbt/sql/m.sql`"]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("path", ["models/team", "models/team/theirs.sql"])
def test_it_hides_no_clash_with_the_teams_model(workspace, out, path):
    workspace.write(CompileParams(), out)
    save(out / "models/team/theirs.sql", "MODEL (name silver.apple);\nSELECT 1 AS id")
    with out_of_descriptors_at(out / path), pytest.raises(OSError, match="many"):
        workspace.write(CompileParams(), out)
    with pytest.raises(OutputConflict):
        workspace.write(CompileParams(), out)


@pytest.mark.usefixtures("either_way")
def test_a_walk_that_fails_forgets_no_file(workspace, model):
    assert messages(workspace) == []
    (model / "pear.yaml").unlink()
    (model / "more").mkdir()
    with out_of_descriptors_at(model / "more"), pytest.raises(OSError, match="many"):
        messages(workspace)
    assert workspace.own_files(lambda _: True).keys() == {"apple.yaml"}


def test_a_project_that_is_no_longer_named_is_not_in_the_way(workspace, model):
    for name, text in PROJECTS.items():
        save(model / name, text)
    with out_of_descriptors_at(model / "mesh/models/daily.sql"):
        with pytest.raises(OSError, match="many"):
            messages(workspace)
        save(model / "winze.yaml", "")
        assert messages(workspace) == []


@pytest.mark.parametrize("place", ["model/apple.yaml", "out/models/silver/apple.sql"])
def test_a_subscriber_hears_of_it_once_and_then_of_the_save(workspace, model, out, place):
    told = []
    subscription = Subscription(
        "m", CompileParams(), out, dict, lambda _, state: told.append(state), lambda: False
    )
    subscription.start(workspace)
    save(model / "apple.yaml", spec("apple").replace("label", "colour"))
    with out_of_descriptors_at(out.parent / place):
        subscription.tell_if_changed(workspace)
        subscription.tell_if_changed(workspace)
    assert ["Too many open files" in state.error.message for state in told] == [True]
    subscription.tell_if_changed(workspace)
    subscription.tell_if_changed(workspace)
    assert [state.error for state in told[1:]] == [None]
    assert "colour" in (out / "models/silver/apple.sql").read_text()
