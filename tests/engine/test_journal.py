from tests.support import engine_of


def table(name, type="int"):
    return f"target t {{\nschema s {{\ntable {name} {{\ncolumn c {type}\n}}\n}}\n}}\n".encode()


def test_changes_add_up_over_versions_and_an_undone_one_is_none():
    engine = engine_of({f"{name}.lineage": table(name) for name in "abc"})
    first = engine.fingerprint()
    engine.update({"a.lineage": table("a", "text"), "b.lineage": table("b", "text")})
    second = engine.fingerprint()
    engine.update({"b.lineage": table("b"), "c.lineage": None, "d.lineage": table("d")})

    def since(fingerprint):
        return {one["subject"]: one["change"] for one in engine.changes_since(fingerprint)}

    in_both = {"table:t.s.c": "removed", "table:t.s.d": "added"}
    assert since(first) == in_both | {"table:t.s.a": "changed"}
    assert since(second) == in_both | {"table:t.s.b": "changed"}
    assert since(engine.fingerprint()) == {}
    assert engine.changes_since("unknown") is None
