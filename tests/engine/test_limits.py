"""A model past a limit is refused before it is read, and long work can be cancelled."""

import sys

import pytest

from tests.daemon.support import spec
from tests.support import encoded, engine_of
from winze_engine import cancellable, format_lineage, merge_file
from winze_engine.incremental import index
from winze_engine.syntax import limits

NAMES = ["a", "b", "c", "d", "e", "f"]


@pytest.fixture
def parsed(monkeypatch):
    paths, parse = [], index.parse_file

    def noting(path, data):
        if isinstance(data, bytes):
            paths.append(path)
        return parse(path, data)

    monkeypatch.setattr(index, "parse_file", noting)
    return paths


def files(names):
    return {f"{name}.yaml": spec(name) for name in names}


@pytest.mark.parametrize(
    ("limit", "value", "read"), [("MAX_ENTITIES", 3, 4), ("MAX_MODEL_BYTES", 3 * len(spec("a")), 0)]
)
def test_a_model_past_a_limit_is_refused_unread(monkeypatch, parsed, limit, value, read):
    monkeypatch.setattr(limits, limit, value)
    engine = engine_of(files(NAMES))
    for _ in range(2):
        [found] = engine.diagnostics()
        assert found.code == "too-large" and "the model has more than" in found.message
    assert len(parsed) == read


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ENTITIES", 3), ("MAX_MODEL_BYTES", 3 * len(spec("a")))]
)
def test_a_model_may_cross_a_limit_both_ways(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    engine = engine_of({})
    for names in ["bcd", "abcd", "abcdef", "cdef", "def", "abcdef", "abc", "abce", "ae"]:
        engine.update(encoded({f"{name}.yaml": None for name in NAMES} | files(names)))
        cold = engine_of(files(names))
        assert bool(cold.diagnostics()) == (len(names) > 3)
        assert (engine.diagnostics(), engine.export()) == (cold.diagnostics(), cold.export())


def entities(count):
    lines = (
        f"  e{n}: {{grain: g, key: [id], fields: {{id: {{type: int}}}}}}\n" for n in range(count)
    )
    return ("spec_version: 1\nentities:\n" + "".join(lines)).encode()


def tables(count):
    lines = (f"    table t{n} {{\n      column c int\n    }}\n" for n in range(count))
    return ("target d {\n  schema s {\n" + "".join(lines) + "  }\n}\n").encode()


def conflict(path, text):
    return merge_file(
        path, text, text.replace(b"int", b"date", 1), text.replace(b"int", b"bool", 1)
    )


LONG_WORK = {
    "check yaml": lambda: engine_of({"a.yaml": entities(1200)}).diagnostics(),
    "check lineage": lambda: engine_of({"a.lineage": tables(1200)}).diagnostics(),
    "format": lambda: format_lineage(tables(1200)),
    "merge yaml": lambda: conflict("a.yaml", entities(1200)),
    "merge lineage": lambda: conflict("a.lineage", tables(1200)),
}


@pytest.mark.slow
@pytest.mark.parametrize("work", LONG_WORK)
def test_most_of_the_work_on_one_large_file_is_near_a_checkpoint(work):
    stretches = [0]

    def count(*_):
        stretches[-1] += 1

    with cancellable(lambda: stretches.append(0)):
        sys.setprofile(count)
        try:
            LONG_WORK[work]()
        finally:
            sys.setprofile(None)
    assert max(stretches) < sum(stretches) / 5
