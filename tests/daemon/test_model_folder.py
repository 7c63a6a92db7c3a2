import os
import random
import shutil
from pathlib import Path

import pytest

from tests.daemon.support import make_model, on_linux, save, snapshot
from winze_daemon.disk import globs, tree
from winze_daemon.disk.model_folder import ModelFolder
from winze_engine import MAX_FILE_BYTES, Unreadable


@pytest.fixture
def folder(model):
    folder = ModelFolder(model)
    yield folder
    folder.close()


def read(folder):
    folder.refresh()
    return folder.contents


def test_what_is_not_the_models_is_skipped(folder, model):
    save(model / "winze.yaml", "exclude: [drafts, 'lab/*.yml']")
    kept = ["lab/a.yaml", "lab/deep/b.yml", "lab/samples/c.yaml"]
    skipped = [
        *(".git/a.yaml", ".#apple.yaml", "apple.yaml~", "notes.txt", "samples/a.yaml"),
        *("lab/node_modules/a.yaml", "lab/drafts/a.yaml", "lab/a.yml"),
        *("out/.winze-output", "out/config.yaml", "other/winze.yaml", "other/deep/a.yaml"),
    ]
    for path in kept + skipped:
        save(model / path, "a: 1")
    assert read(folder).keys() == {"winze.yaml", "apple.yaml", "pear.yaml", *kept}
    assert [path for path in kept + skipped if folder.admits(path)] == kept


def test_what_is_skipped_can_change(folder, model, either_way):
    save(model / "sub/a.yaml", "a: 1")
    for path, text in [
        ("winze.yaml", "exclude: [sub]"),
        ("sub/winze.yaml", ""),
        ("sub/.winze-output", ""),
    ]:
        assert "sub/a.yaml" in read(folder)
        save(model / path, text)
        assert "sub/a.yaml" not in read(folder)
        (model / path).unlink()


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_the_disk_after_any_sequence_of_changes(folder, model, either_way, seed):
    rng = random.Random(seed)

    def somewhere(depth):
        return model.joinpath(*rng.choices("abc", k=depth))

    for step in range(150):
        for _ in range(rng.randint(1, 3)):
            file = somewhere(rng.randint(0, 2)) / f"{rng.choice('xy')}.yaml"
            source, target = somewhere(rng.randint(0, 2)), somewhere(1)
            match rng.randrange(7):
                case 0 | 1 | 2:
                    save(file, f"{step:03}")
                case 3 if file.exists():
                    file.write_text(f"{step + 500}")
                case 4:
                    file.unlink(missing_ok=True)
                case 5 if source != model and source.exists() and not target.exists():
                    source.rename(target)
                case 6 if source.exists():
                    shutil.rmtree(source)
        assert read(folder) == snapshot(model), step


def test_a_write_that_keeps_size_and_mtime_is_seen(folder, model, either_way):
    file = model / "apple.yaml"
    before, text = file.stat(), read(folder)["apple.yaml"].upper()
    file.write_bytes(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read(folder)["apple.yaml"] == text


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_write_through_another_name_is_seen(folder, model, tmp_path, link):
    save(tmp_path / "outside", "one")
    link(model / "linked.yaml", tmp_path / "outside")
    assert read(folder)["linked.yaml"] == b"one"
    (tmp_path / "outside").write_text("two")
    assert read(folder)["linked.yaml"] == b"two"


@pytest.mark.parametrize("was_saved_again", [False, True])
@pytest.mark.parametrize("keeps_link", [False, True])
def test_a_write_through_a_hard_link_made_later_is_seen(
    folder, model, tmp_path, either_way, was_saved_again, keeps_link
):
    folder.refresh()
    if was_saved_again:
        save(model / "apple.yaml", "one")
        folder.refresh()
    (tmp_path / "outside").hardlink_to(model / "apple.yaml")
    (tmp_path / "outside").write_text("two")
    if not keeps_link:
        (tmp_path / "outside").unlink()
    assert read(folder)["apple.yaml"] == b"two"


@on_linux
def test_a_file_for_which_no_watch_is_left_is_looked_at_each_time(
    folder, model, tmp_path, monkeypatch
):
    def refuse(*_):
        raise OSError("no watches left")

    monkeypatch.setattr(tree.Journal, "watch_file", refuse)
    folder.refresh()
    (tmp_path / "outside").hardlink_to(model / "apple.yaml")
    (tmp_path / "outside").write_text("two")
    assert read(folder)["apple.yaml"] == b"two"


def test_a_link_to_a_folder_elsewhere_is_not_passed_over(folder, model, tmp_path, either_way):
    folder.refresh()
    for name in ("more", "samples"):
        (model / name).symlink_to(tmp_path / "outside")
    assert "more" not in read(folder)
    save(tmp_path / "outside/plum.yaml", "")
    assert isinstance(read(folder)["more"], Unreadable)
    assert "samples" not in folder.contents
    save(model / "winze.yaml", "exclude: [more]")
    assert "more" not in read(folder)
    (model / "winze.yaml").unlink()
    assert "more" in read(folder)
    (model / "more").unlink()
    assert "more" not in read(folder)


def test_replacing_a_parent_folder_is_seen(tmp_path):
    folder = ModelFolder(make_model(tmp_path / "parent/model"))
    folder.refresh()
    (tmp_path / "parent").rename(tmp_path / "old")
    save(tmp_path / "parent/model/plum.yaml", "")
    assert read(folder) == {"plum.yaml": b""}
    folder.close()


@on_linux
def test_a_write_that_the_kernel_had_no_room_to_record_is_seen(folder, model):
    folder.refresh()
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for n in range(capacity + 1):
        (model / f"noise{n % 2}").touch()
    (model / "apple.yaml").write_text("late")
    assert read(folder)["apple.yaml"] == b"late"


@on_linux
def test_a_save_lists_no_folder(folder, model, monkeypatch):
    folder.refresh()
    monkeypatch.delattr(tree.Tree, "_walk")
    save(model / "apple.yaml", "new")
    save(model / ".git/index", "")
    assert folder.refresh() == {"apple.yaml"}
    (model / "pear.yaml").touch()
    assert folder.refresh() == set()


def test_what_cannot_be_read_is_reported(folder, model):
    os.mkfifo(model / "pipe.yaml")
    (model / "dangling.yaml").symlink_to("nowhere")
    (model / "loop.yaml").symlink_to("loop.yaml")
    (model / "again").symlink_to(".")
    (model / os.fsdecode(b"caf\xe9.yaml")).touch()
    with (model / "huge.yaml").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    unreadable = {path for path, found in read(folder).items() if isinstance(found, Unreadable)}
    assert unreadable == {"pipe.yaml", "dangling.yaml", "loop.yaml", "caf\\xe9.yaml", "huge.yaml"}
    assert folder.contents["huge.yaml"] == Unreadable.too_large()
    assert folder.contents.keys() - unreadable == {"apple.yaml", "pear.yaml"}


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.yml", "a/b/c.yml", True),
        ("old/", "a/old", True),
        ("/old", "a/old", False),
        ("./old", "old", True),
        ("a/*.yml", "a/b/c.yml", False),
        ("a/**/c.yml", "a/c.yml", True),
        ("a/**", "a/b/c.yml", True),
        ("", "a", False),
    ],
)
def test_exclude_patterns(pattern, path, expected):
    assert globs.matches(pattern, path) is expected
