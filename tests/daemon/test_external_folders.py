import shutil

import pytest

from tests.daemon.support import on_linux, save, spec
from winze_daemon.disk import tree
from winze_daemon.workspace.workspace import Workspace


def table(name="t"):
    return f"target db {{\n  schema s {{\n    table {name} {{\n      column c string\n    }}\n  }}\n}}\n"


def reading_from(origin):
    source = f"source {origin} target db schema s table t"
    return f"{table('mine')}mapping m {{\n  target target db schema s table mine\n  {source}\n}}\n"


def use_library(model, path):
    save(model / "winze.yaml", f"libraries: {{lib: {path}}}")
    save(model / "uses.lineage", reading_from("library lib"))


def use_sibling(model, path):
    save(model / "uses.lineage", reading_from(f'model "{path}"'))


def make_other(folder):
    save(folder / "winze.yaml", "")
    save(folder / "t.lineage", table())
    return folder


@pytest.fixture
def model(tmp_path):
    """In a repository, beside which there is a model `outside`."""
    (tmp_path / "repo/model").mkdir(parents=True)
    (tmp_path / "repo/.git").mkdir()
    make_other(tmp_path / "outside")
    return tmp_path / "repo/model"


@pytest.fixture
def workspace(model):
    workspace = Workspace(model)
    yield workspace
    workspace.close()


def problems(workspace, overlays=None):
    return [found.message for found in workspace.engine(overlays or {}).diagnostics()]


@pytest.mark.parametrize("use", [use_library, use_sibling])
@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/etc", "is absolute, so it would not hold in another checkout"),
        ("missing", "does not exist"),
        ("notes.txt", "is a file, not a folder"),
        ("notes.txt/below", "does not exist"),
        ("here", "is this model itself"),
        ("away", "goes through a link that leaves the Git repository"),
        ("away/missing", "goes through a link that leaves the Git repository"),
        ("leaky", "cannot be read at `t.lineage`: it is a link that leaves the Git repository"),
        ("loop", "cannot be read: Too many levels of symbolic links"),
    ],
)
def test_each_refusal_has_its_reason(workspace, model, tmp_path, use, path, reason):
    save(model / "notes.txt", "")
    save(model / "leaky/winze.yaml", "")
    (model / "leaky/t.lineage").symlink_to(tmp_path / "outside/t.lineage")
    (model / "here").symlink_to(".")
    (model / "loop").symlink_to("loop")
    (model / "away").symlink_to(tmp_path / "outside")
    use(model, path)
    assert problems(workspace) == [f"`{path}` {reason}"]


@pytest.mark.parametrize("git_is_a_file", [False, True])
def test_a_library_may_be_anywhere_in_the_repository(workspace, model, git_is_a_file):
    if git_is_a_file:
        (model.parent / ".git").rmdir()
        save(model.parent / ".git", "gitdir: elsewhere")
    make_other(model.parent / "lib")
    (model.parent / "link").symlink_to("lib")
    for path, expected in [
        ("../lib", []),
        ("../link", []),
        ("../model", ["`../model` is this model itself"]),
        ("../../outside", ["`../../outside` leaves the Git repository"]),
    ]:
        use_library(model, path)
        assert problems(workspace) == expected


def test_without_a_repository_links_stay_in_the_folder_or_the_model(workspace, model, tmp_path):
    (model.parent / ".git").rmdir()
    use_library(model, "../../outside")
    (tmp_path / "outside/t.lineage").rename(tmp_path / "outside/t.txt")
    (tmp_path / "outside/t.lineage").symlink_to("t.txt")
    assert problems(workspace) == []

    save(tmp_path / "stray.lineage", table("stray"))
    (tmp_path / "outside/stray.lineage").symlink_to("../stray.lineage")
    (message,) = problems(workspace)
    assert message.endswith("it is a link that leaves both that folder and the model")

    (model / "away").symlink_to(make_other(model.parent / "lib"))
    use_library(model, "away")
    assert problems(workspace) == [
        "`away` goes through a link that leaves both that folder and the model"
    ]


def test_a_library_is_never_stale(workspace, model, either_way):
    library = model.parent / "lib"
    use_library(model, "../lib")
    for change, is_sound in [
        (lambda: None, False),
        (lambda: make_other(library), True),
        (lambda: save(library / "t.lineage", table("u")), False),
        (lambda: save(library / "deep/t.lineage", table()), True),
        (lambda: save(library / "winze.yaml", "exclude: [deep]"), False),
        (lambda: save(library / "winze.yaml", ""), True),
        (lambda: shutil.rmtree(library), False),
        (lambda: library.symlink_to(make_other(model.parent / "first")), True),
        (lambda: (library.unlink(), library.symlink_to(".git")), False),
    ]:
        change()
        assert (problems(workspace) == []) == is_sound


@pytest.mark.parametrize("path", ["vendor/lib", "../model/vendor/lib", "link"])
def test_a_library_inside_the_model_is_not_part_of_it(workspace, model, path):
    save(model / "vendor/lib/t.lineage", table())
    save(model / "vendor/lib/apple.yaml", spec("apple"))
    (model / "link").symlink_to("vendor/lib")
    assert workspace.engine({}).list_objects("entities")
    use_library(model, path)
    assert problems(workspace) == []
    assert workspace.engine({}).list_objects("entities") == []


def test_models_may_refer_to_each_other(workspace, model):
    other = make_other(model / "other")
    save(model / "t.lineage", table())
    use_sibling(model, "other")
    use_library(other, "..")
    assert problems(workspace) == []
    rows = workspace.engine({}).lineage("table:db.s.mine")["rows"]
    assert [row["object"] for row in rows] == ["model:other:table:db.s.t"]


def test_an_overlay_can_want_another_folder(workspace, model):
    make_other(model.parent / "lib")
    use_library(model, "../lib")
    for _ in range(2):
        assert problems(workspace) == []
        overlay = {"winze.yaml": b"libraries: {lib: ../gone}"}
        assert problems(workspace, overlay) == ["`../gone` does not exist"]


@on_linux
def test_a_warm_request_lists_no_folder(workspace, model, monkeypatch):
    make_other(model.parent / "lib")
    use_library(model, "../lib")
    problems(workspace)
    monkeypatch.delattr(tree.Tree, "_walk")
    assert problems(workspace) == []


async def test_a_subscriber_hears_of_a_library(connect, model):
    peer, other = await connect(), await connect()
    use_library(model, "../lib")
    await peer.call("model.open", path=str(model))
    assert (await peer.call("model.subscribe"))["diagnostics"]
    make_other(model.parent / "draft").rename(model.parent / "lib")
    assert (await peer.receive())["params"]["diagnostics"] == []

    # Another client's overlay, which wants no library, must not make this one deaf.
    await other.call("model.open", path=str(model))
    await other.call("model.overlay", path="winze.yaml", text="")
    await other.call("model.check")
    save(model.parent / "lib/t.lineage", table("u"))
    assert (await peer.receive())["params"]["diagnostics"]
