import errno
import os
import shutil
import threading
from contextlib import closing

import pytest

from tests.daemon.support import PATIENCE, make_model, on_linux, save, snapshot, spec
from winze_daemon.disk import output_files
from winze_daemon.disk.output_folder import OutputConflict, OutputFolder
from winze_daemon.rpc.job import GaveWay
from winze_daemon.workspace.open_model import OpenModel
from winze_daemon.workspace.workspace import Workspace
from winze_engine import cancellable
from winze_engine.targets import artifacts
from winze_protocol.messages import CompileParams


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def compile(model, out):
    workspace = Workspace(model)
    return lambda out=out, **params: workspace.write(CompileParams(**params), out)


@pytest.fixture
def cold(model, tmp_path):
    def cold():
        Workspace(model).write(CompileParams(), tmp_path / "cold")
        return snapshot(tmp_path / "cold")

    return cold


def generated(result, entity):
    return next(path for path in result.written if path.endswith(f"/{entity}.sql"))


def refused(compile, folder, **params):
    """The paths in conflict, having checked that nothing in `folder` changed."""
    before = snapshot(folder)
    with pytest.raises(OutputConflict) as error:
        compile(**params)
    assert snapshot(folder) == before
    return [conflict.path for conflict in error.value.conflicts]


@pytest.mark.usefixtures("either_way")
def test_only_what_changed_is_written_and_what_is_obsolete_goes(compile, cold, model, out):
    first = compile()
    again = compile()
    assert (again.written, again.removed, again.unchanged) == ([], [], len(first.written))
    save(model / "apple.yaml", spec("plum"))
    result = compile()
    assert result.removed == [path for path in first.written if "apple" in path]
    assert all("plum" in path for path in result.written)
    assert snapshot(out) == cold()


def test_a_new_daemon_knows_an_earlier_ones_files(compile, model, out):
    first = compile()
    (model / "apple.yaml").unlink()
    result = Workspace(model).write(CompileParams(), out)
    assert (result.written, result.removed) == ([], [p for p in first.written if "apple" in p])


@pytest.mark.usefixtures("either_way")
def test_deleted_output_comes_back(compile, cold, out):
    first = compile()
    (out / generated(first, "apple")).unlink()
    assert compile().written == [generated(first, "apple")]
    shutil.rmtree(out)
    assert compile().written == first.written
    assert snapshot(out) == cold()


@pytest.mark.usefixtures("either_way")
def test_an_edited_file_is_neither_replaced_nor_removed(compile, cold, model, out):
    path = generated(compile(), "apple")
    with (out / path).open("a") as file:
        file.write("-- mine\n")
    save(model / "pear.yaml", spec("pear", "other"))
    assert refused(compile, out) == [path]
    (model / "apple.yaml").unlink()
    assert refused(compile, out) == [path]
    (out / path).unlink()
    compile()
    assert snapshot(out) == cold()


def test_an_earlier_release_does_not_write_over_a_later_ones_output(model, out, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(artifacts, "FORMAT", artifacts.FORMAT + 1)
        path = generated(Workspace(model).write(CompileParams(), out), "apple")
    (model / "apple.yaml").unlink()
    assert path in refused(lambda: Workspace(model).write(CompileParams(), out), out)


def test_a_checkout_with_crlf_is_not_an_edit(compile, out):
    path = generated(compile(), "apple")
    (out / path).write_bytes((out / path).read_bytes().replace(b"\n", b"\r\n"))
    assert compile().written == [path]


def test_the_users_files_and_the_tools_folders_are_left_alone(compile, model, out):
    text = (out / generated(compile(), "apple")).read_text()
    theirs = {"config.yaml": "a: 1", "models/mine.sql": "", "target/a.sql": text, ".cache/a": text}
    theirs["models/silver/apple.sql.orig"] = text
    for path, content in theirs.items():
        save(out / path, content)
    (model / "apple.yaml").unlink()
    compile()
    assert {path: (out / path).read_text() for path in theirs} == theirs


def test_a_foreign_file_or_a_link_in_the_way_refuses(compile, out, tmp_path):
    path = generated(compile(tmp_path / "other"), "apple")
    save(out / path, "SELECT 1")
    assert refused(compile, tmp_path) == [path]
    (out / path).unlink()
    (out / path).symlink_to(tmp_path / "other" / path)
    assert refused(compile, tmp_path) == [path]
    shutil.rmtree(out / "models")
    (out / "models").symlink_to(tmp_path / "other/models")
    assert refused(compile, tmp_path) == ["models"]
    (out / "models").unlink()
    save(out / "models", "a file")
    assert refused(compile, tmp_path) == ["models"]


def test_select_writes_only_its_files_and_forgets_nothing(compile, cold, model, out):
    compile()
    save(model / "apple.yaml", spec("apple", "other"))
    save(model / "pear.yaml", spec("plum"))
    result = compile(select="apple")
    assert result.written
    assert all("apple" in path for path in result.written)
    assert result.removed == []
    compile()
    assert snapshot(out) == cold()


def test_output_inside_the_model_is_not_read_as_part_of_it(compile, model):
    compile(model / "build")
    save(model / "build/stray.yaml", spec("apple"))
    assert compile(model / "build").written == []


def test_output_may_not_hide_or_mix_with_the_model(compile, model, tmp_path):
    save(model / "fruit/plum.yaml", spec("plum"))
    assert refused(compile, tmp_path, out=model) == ["."]
    assert refused(compile, tmp_path, out=model / "fruit") == ["plum.yaml"]
    workspace = Workspace(make_model(tmp_path / "project/models"))
    assert refused(lambda: workspace.write(CompileParams(), tmp_path / "project"), tmp_path)


def test_output_may_hold_the_model(compile, model):
    before = snapshot(model)
    assert compile(model.parent).written
    assert compile(model.parent).written == []
    assert snapshot(model) == before


@pytest.mark.usefixtures("either_way")
def test_the_next_compile_repairs_a_killed_one(compile, cold, out):
    (out / generated(compile(), "apple")).unlink()
    for folder in (out, out / "models", out / "models/silver"):
        save(folder / ".winze-writing", "half a fi")
    assert compile().removed == []
    assert snapshot(out) == cold()


def test_a_full_disk_tears_no_file(compile, cold, model, out, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    compile()
    before = snapshot(out)
    save(model / "apple.yaml", spec("apple", "other"))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="apple"):
        patch.setattr(os, "replace", full)
        compile()
    assert snapshot(out) == before
    compile()
    assert snapshot(out) == cold()


@on_linux
def test_an_edit_reads_no_output_that_it_does_not_concern(model, out, monkeypatch):
    def compile():
        return opened.submit(lambda workspace: workspace.write(CompileParams(), out)).result()

    settled, settle = threading.Event(), Workspace.settle
    monkeypatch.setattr(Workspace, "settle", lambda self: (settle(self), settled.set()))
    with closing(OpenModel(model)) as opened:
        compile()
        assert settled.wait(PATIENCE)
        paths, read = [], OutputFolder._read
        monkeypatch.setattr(OutputFolder, "_read", lambda self, p: paths.append(p) or read(self, p))
        save(model / "apple.yaml", spec("apple", "other"))
        assert compile().written
    assert paths and not [path for path in paths if "pear" in path]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("before_it_is_read_back", [True, False])
def test_what_happens_to_a_file_just_after_its_write_is_seen(model, out, before_it_is_read_back):
    workspace = Workspace(model)
    first = workspace.write(CompileParams(), out)
    deleted, edited = generated(first, "apple"), generated(first, "pear")
    if not before_it_is_read_back:
        workspace.settle()
    (out / deleted).unlink()
    save(out / edited, (out / edited).read_text() + "-- mine\n")
    workspace.settle()
    assert refused(lambda: workspace.write(CompileParams(), out), out) == [edited]
    (out / edited).unlink()
    assert workspace.write(CompileParams(), out).written == [deleted, edited]


@pytest.mark.parametrize("target", ["sqlmesh", "dbt"])
def test_a_file_that_was_the_teams_for_a_while_is_ours_once_it_is_restored(compile, out, target):
    file = out / generated(compile(target=target), "apple")
    sealed = file.read_text()
    save(file, sealed.partition("\n")[2])
    assert refused(compile, out, target=target)
    save(file, sealed)
    assert compile(target=target).written == []


@pytest.mark.usefixtures("either_way")
def test_output_that_is_moved_behind_a_link_is_refused_until_it_is_back(compile, out, tmp_path):
    path = generated(compile(), "apple")
    compile()
    elsewhere = (out / "models").rename(tmp_path / "elsewhere")
    (out / "models").symlink_to(elsewhere)
    assert refused(compile, out) == ["models"]
    (out / path).unlink()
    (out / "models").unlink()
    elsewhere.rename(out / "models")
    assert compile().written == [path]


@pytest.mark.usefixtures("either_way")
def test_output_that_is_fenced_off_later_is_refused(compile, out):
    compile()
    compile()
    save(out / "models/pyvenv.cfg", "")
    assert refused(compile, out) == ["models"]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("hidden_by", ["link", "fence"])
def test_the_teams_file_no_longer_clashes_once_it_is_out_of_the_project(
    compile, out, tmp_path, hidden_by
):
    compile(target="dbt")
    theirs = out / "models/team"
    save(theirs / "apple.sql", "select 1")
    assert refused(compile, out, target="dbt") == ["models/team/apple.sql"]
    if hidden_by == "link":
        theirs.symlink_to(theirs.rename(tmp_path / "elsewhere"))
    else:
        save(theirs / "pyvenv.cfg", "")
    assert compile(target="dbt").written == []


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("target", "name"), [("dbt", "dbt_project.yml"), ("sqlmesh", "config.yaml")]
)
def test_a_folder_does_not_pass_for_the_projects_configuration(compile, out, target, name):
    (out / name).mkdir(parents=True)
    assert refused(compile, out, target=target) == [name]
    (out / name).rmdir()
    assert name in compile(target=target).written


@pytest.mark.parametrize("path", ["apple", "pear", "plum"], ids=["replaced", "removed", "new"])
def test_a_file_that_is_saved_during_a_compile_is_kept(
    compile, cold, model, out, monkeypatch, path
):
    def decide_and_save(*arguments):
        decided = decide(*arguments)
        save(out / path, "-- mine\n")
        return decided

    path = generated(compile(), "apple").replace("apple", path)
    save(model / "apple.yaml", spec("apple").replace("one row", "a row"))
    save(model / "pear.yaml", spec("plum"))
    decide = OutputFolder._decide
    with monkeypatch.context() as patch, pytest.raises(OutputConflict, match="stopped") as error:
        patch.setattr(OutputFolder, "_decide", decide_and_save)
        compile()
    assert [conflict.path for conflict in error.value.conflicts] == [path]
    assert (out / path).read_text() == "-- mine\n"
    (out / path).unlink()
    compile()
    assert snapshot(out) == cold()


def test_a_file_that_is_saved_while_its_new_text_is_written_is_kept(compile, out, monkeypatch):
    def create_and_save(location, data):
        create(location, data)
        save(file, "-- mine\n")

    file, create = out / generated(compile(), "apple"), output_files.create_file
    file.unlink()
    monkeypatch.setattr(output_files, "create_file", create_and_save)
    with pytest.raises(OutputConflict):
        compile()
    assert file.read_text() == "-- mine\n"
    assert not list(out.rglob(output_files.TEMPORARY))


@on_linux
def test_reading_back_gives_way_and_goes_on_from_there(model, out, monkeypatch):
    def give_way():
        if len(paths) == 2:
            raise GaveWay

    workspace = Workspace(model)
    written = workspace.write(CompileParams(), out).written
    paths, read = [], OutputFolder._read
    monkeypatch.setattr(OutputFolder, "_read", lambda self, p: paths.append(p) or read(self, p))
    with pytest.raises(GaveWay), cancellable(lambda: None, give_way):
        workspace.settle()
    workspace.settle()
    assert sorted(paths) == written


def test_a_check_sees_output_that_was_edited_through_a_new_hard_link(model, out, tmp_path):
    workspace = Workspace(model)
    path = generated(workspace.write(CompileParams(), out), "apple")
    (tmp_path / "copy").hardlink_to(out / path)
    with (tmp_path / "copy").open("a") as file:
        file.write("-- mine\n")
    with pytest.raises(OutputConflict):
        workspace.write(CompileParams(), out, only_compare=True)
