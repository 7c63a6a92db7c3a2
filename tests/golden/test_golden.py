from tests.golden.output import HERE, golden_files


def test_the_output_is_what_was_reviewed():
    saved = {file.name: file.read_text(encoding="utf-8") for file in HERE.glob("*.txt")}
    now = golden_files()
    differing = sorted(name for name in saved | now if saved.get(name) != now.get(name))
    assert differing == [], "run `make golden`, and review the difference"
