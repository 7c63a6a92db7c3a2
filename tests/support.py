"""Models for tests, written as text."""

from pathlib import Path
from textwrap import dedent

from winze_engine import Engine, is_model_file

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def encoded(files):
    return {
        path: dedent(text).lstrip("\n").encode() if isinstance(text, str) else text
        for path, text in files.items()
    }


def engine_of(files):
    """A lone text is a model of one file."""
    engine = Engine()
    engine.update(encoded({"model.yaml": files} if isinstance(files, str) else files))
    return engine


def files_in(folder):
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    specs = (name for name in paths if is_model_file(name) and not name.endswith(".options.yaml"))
    return {name: paths[name].read_text() for name in specs}


def compiled(files, target="sqlmesh", dialect="duckdb"):
    artifacts = engine_of(files).build(target, dialect).artifacts
    return {path: artifact.content for path, artifact in artifacts.items()}


def codes(files):
    return [diagnostic.code for diagnostic in engine_of(files).diagnostics()]
