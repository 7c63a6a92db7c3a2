import pytest

import winze
from tests.daemon.support import PATIENCE, broken_spec, make_model, save, spec
from winze_protocol import codes


def test_a_script_reads_and_compiles_a_model(tmp_path):
    with winze.connect() as client:
        model = client.open("model")
        assert model.check() == []
        assert [item["name"] for item in model.list("entities")] == ["apple", "pear"]
        assert model.get("entity/pear")["anchor"]["path"] == "pear.yaml"
        assert "entities" in model.export()
        artifacts = model.compile().artifacts
        assert model.compile("out").written == [artifact.path for artifact in artifacts]
        assert (tmp_path / "out" / artifacts[0].path).read_text() == artifacts[0].content
        assert model.path in client.status().models
        model.close()
        assert model.path not in client.status().models


def test_a_refusal_is_an_exception_that_carries_the_diagnostics():
    with winze.connect() as client:
        model = client.open("model")
        before = model.fingerprint()
        model.overlay("apple.yaml", broken_spec("apple"))
        with pytest.raises(winze.RpcError) as error:
            model.compile()
        assert error.value.code == codes.REFUSED
        assert error.value.data["diagnostics"][0]["code"] == model.check()[0].code
        model.overlay("apple.yaml", None)
        assert model.fingerprint() == before


def test_each_model_gets_its_own_changes(model, tmp_path):
    with winze.connect() as client:
        first, second = client.open(model), client.open(make_model(tmp_path / "second"))
        first.subscribe()
        second.subscribe()
        save(model / "apple.yaml", broken_spec("apple"))
        save(tmp_path / "second/plum.yaml", spec("plum"))
        assert second.next_change(PATIENCE).diagnostics == []
        assert len(first.next_change(PATIENCE).diagnostics) == 1
        with pytest.raises(TimeoutError):
            first.next_change(timeout=0)
        assert second.check() == []


def test_the_daemon_imports_nothing_from_the_current_folder(tmp_path):
    save(tmp_path / "msgspec.py", "raise SystemExit")
    with winze.connect(shared=False) as client:
        assert client.schema()
