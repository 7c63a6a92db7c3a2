"""A use of a step: finding its manifest, here or in a library, and giving it its arguments."""

from collections.abc import Collection, Iterable

from winze_engine.diagnostics import Cause, Invalid, Place, Problem, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.externals import folder_of, libraries
from winze_engine.model.resolving import Findings
from winze_engine.model.settings import settings_of
from winze_engine.model.steps.manifests import StepManifest, manifest
from winze_engine.model.steps.parameters import Argument, read_argument


def usable_manifest(
    index: Index, use: str, as_macro: bool, place: Place, found: Findings
) -> StepManifest | None:
    is_local = bool(index.specs("manifest", use))
    used = (
        manifest(index, use)
        if is_local
        else found.attempt(place, _borrowed, index, use, place, found)
    )
    if used and (used.kind == "sql_macro") != as_macro:
        help = "wire it in a steps document" if as_macro else "use it in a mapping, as `step:`"
        found.add("wrong-step-kind", f"`{use}` is a {used.kind}", help, place)
        return None
    return used if used and used.is_sound else None


def _borrowed(index: Index, use: str, place: Place, found: Findings) -> StepManifest | None:
    known = libraries(index)
    holders = _libraries_with(index, use)
    if len(holders) > 1:
        message = f"the libraries {listed(holders)} each declare `{use}`"
        raise Invalid("duplicate-name", message, "keep one of them")
    if not (holders and (library := known[holders[0]])):
        if all(known.values()):
            found.missing("manifest", use, place, _in_libraries(index, known, use))
        return None
    borrowed = manifest(library, use)
    file = library.sites["manifest", use][0].path
    if not (borrowed and borrowed.is_sound) or file in library.faulty_files:
        message = f"`{use}` has errors, in `{file}` of the library `{holders[0]}`"
        help, causes = "run `winze check` on the library", _in_libraries(index, holders, use)
        found.problems.append(Problem("broken-library", message, help, place, causes=causes))
        return None
    return borrowed


def borrowed_body(index: Index, use: str) -> tuple[Cause, ...]:
    """Where a manifest's body is, unless it is this model's own."""
    if index.specs("manifest", use):
        return ()
    return _in_libraries(index, _libraries_with(index, use), use, "body")


def _libraries_with(index: Index, use: str) -> list[str]:
    known = libraries(index).items()
    return [alias for alias, library in known if library and library.specs("manifest", use)]


def _in_libraries(index: Index, aliases: Iterable[str], use: str, *steps: str) -> tuple[Cause, ...]:
    paths = settings_of(index).libraries
    return tuple(
        Cause(folder_of(paths[alias], True), ("manifest", use), steps) for alias in aliases
    )


def arguments_for(
    used: StepManifest, given: dict[str, str], place: Place, found: Findings
) -> dict[str, Argument] | None:
    """Every parameter's value, or None after a mistake."""
    before = len(found.problems)
    check_names(given, used.parameters, "parameter", used, place, found)
    arguments = {}
    for name, spec in used.parameters.items():
        text = given.get(name, spec.default)
        if text is None and len(found.problems) == before:
            message = f"`{used.name}` needs the parameter `{name}`"
            found.add("missing-key", message, "give it under `parameters`", place)
        elif text is not None and (
            value := found.attempt(place.at(name), read_argument, name, spec, text)
        ):
            arguments[name] = value
    return arguments if len(found.problems) == before else None


def check_names(
    given: Iterable[str],
    known: Collection[str],
    noun: str,
    of: StepManifest,
    at: Place,
    found: Findings,
) -> None:
    for name in given:
        if name not in known:
            help = suggest(name, known) if known else "remove it"
            found.add("unknown-name", f"`{of.name}` has no {noun} `{name}`", help, at.key(name))
