"""Every declaration by name, kept current from each changed file's difference.

Queries read the model only through this, so each look-up is a dependency, one that misses too.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from msgspec import Struct

from winze_engine.cancelling import milestone
from winze_engine.incremental.bags import Bag, toggle
from winze_engine.incremental.memo import Family, Input, Memo
from winze_engine.incremental.size import Size
from winze_engine.sharing import shared_out
from winze_engine.syntax.declarations import Declaration, Link
from winze_engine.syntax.documents import ParsedFile, Unreadable, parse_file

# The kind and name of a declaration.
Key = tuple[str, str]
V = TypeVar("V")

_NOTHING = ParsedFile()


def worth_sharing(keys: Iterable[Key]) -> list[Key]:
    """For `refresh_shared`. By name, which puts an entity next to its mappings."""
    # These kinds, a lineage file's, resolve to little but their specs, which would come as copies.
    worth = (key for key in keys if key[0] not in ("table", "declared"))
    return sorted(worth, key=itemgetter(1))


class Site(Struct, frozen=True, gc=False):
    path: str
    declaration: Declaration


class Index(Memo):
    def __init__(self, like: "Index | None" = None) -> None:
        """A file that `like` has too, with the same text, is not parsed again."""
        super().__init__()
        self._like = like
        # Grows with any change to a text or to another input.
        self.revision = 0
        self.texts: dict[str, bytes | Unreadable] = {}
        self.files: dict[str, ParsedFile] = {}
        self.faulty_files: set[str] = set()
        self.sites: dict[Key, tuple[Site, ...]] = {}
        self.declared_twice: set[Key] = set()
        self._families: list[Family[Key, Any]] = []
        self._links: dict[str, dict[str, Bag[Key]]] = defaultdict(dict)
        # Each other folder's own index, or why it cannot be read.
        self._externals: dict[str, Index | str] = {}
        self._given: dict[str, Any] = {}
        self._unparsed: set[str] = set()
        # Parsed, and not yet declared.
        self._parsed: dict[str, ParsedFile | None] = {}
        self._size = Size()

    def specs(self, kind: str, name: str) -> tuple[Any, ...]:
        """One spec, unless the name is not declared or is declared twice."""
        self.depend_on(("spec", kind), name)
        return tuple([site.declaration.spec for site in self.sites.get((kind, name), ())])

    def spec(self, kind: str, name: str) -> Any | None:
        found = self.specs(kind, name)
        return found[0] if found else None

    def linked(self, link: str, to: str) -> list[Key]:
        # One input for all the links to a name: they seldom change, and each input takes memory.
        self.depend_on("linked", to)
        return sorted(self._links[link].get(to, ()))

    def link_names(self, link: str) -> list[str]:
        """Everything that has a link of this kind."""
        self.depend_on("links", link)
        return sorted(self._links[link])

    def external(self, folder: str) -> "Index | str":
        """Any change in it reruns all that looked into it, and most of those stop there."""
        self.depend_on("external", folder)
        return self._externals.get(folder, "has not been read")

    def set_external(self, folder: str, other: "Index | str | None") -> None:
        self._externals.pop(folder, None)
        if other is not None:
            self._externals[folder] = other
        self._note_change()
        self.invalidate("external", folder)

    def given(self, name: str) -> Any | None:
        """A fact from outside the model's files, which the caller hands in with `give`."""
        self.depend_on("given", name)
        return self._given.get(name)

    def give(self, name: str, value: object) -> None:
        if value != self._given.get(name):
            self._given[name] = value
            self._note_change()
            self.invalidate("given", name)

    def names(self, kind: str) -> list[str]:
        return [name for _, name in self.linked("kind", kind)]

    def for_each_declaration(
        self,
        compute: Callable[["Index", Key], V | None],
        on_change: Callable[[Key, V | None, V | None], None] | None = None,
        also: Collection[Key] = (),
    ) -> Family[Key, V]:
        family = Family(self, compute, lambda key: key in self.sites or key in also, on_change)
        family.stale.update(self.sites, also)
        self._families.append(family)
        return family

    def update(self, files: Mapping[str, bytes | Unreadable | None]) -> None:
        for path, data in files.items():
            if data == self.texts.get(path):
                continue
            if data is None:
                del self.texts[path]
            else:
                self.texts[path] = data
            self.revision += 1
            self._unparsed.add(path)
            self._size.note_text(path, data)

    def load(self, progress: Callable[[int, int], None] | None = None) -> None:
        paths = sorted(self._unparsed)
        with shared_out(paths, self._parse) as shares:
            for done, (path, known) in enumerate(shares, 1):
                milestone()
                if self._size.refusal():
                    break
                parsed = self._parsed[path] = known or self._parse(path)
                self._size.note_parsed(path, parsed or _NOTHING)
                self._unparsed.remove(path)
                if progress:
                    progress(done, len(paths))
        if refusal := self._size.refusal():
            self._set_aside(refusal)
        else:
            changed, self._parsed, self._unparsed = self._parsed, {}, set()
            self._replace(changed)

    def differences(self, other: "Index") -> Iterator[Input]:
        """Every input that a query could find to be otherwise there. Both must be loaded."""
        for key in self.sites.keys() | other.sites.keys():
            ours, theirs = self.sites.get(key, ()), other.sites.get(key, ())
            if ours != theirs and _specs_of(ours) != _specs_of(theirs):
                yield ("spec", key[0]), key[1]
                for link, to in _links_of(ours) ^ _links_of(theirs):
                    yield "linked", to
                    if (to in self._links[link]) != (to in other._links[link]):
                        yield "links", link
        for folder in self._externals.keys() | other._externals.keys():
            if _reading_of(self._externals.get(folder)) != _reading_of(
                other._externals.get(folder)
            ):
                yield "external", folder
        for name in self._given.keys() | other._given.keys():
            if self._given.get(name) != other._given.get(name):
                yield "given", name

    def _note_change(self) -> None:
        self.revision += 1
        for family in self._families:
            family.give_back()

    def _parse(self, path: str) -> ParsedFile | None:
        data, like = self.texts.get(path), self._like
        if data is None:
            return None
        is_declared_there = like and path not in like._unparsed and path not in like._parsed
        if like and is_declared_there and like.texts.get(path) == data:
            return like.files[path]
        return parse_file(path, data)

    def _set_aside(self, refusal: Unreadable) -> None:
        """Nothing is declared until the model is small enough. Its first file says why."""
        self._parsed = {**self.files, **self._parsed}
        first = min(self.texts)
        self._parsed.setdefault(first, None)  # So that the refusal is never taken for its text.
        self._replace({**dict.fromkeys(self.files), first: parse_file(first, refusal)})

    def _replace(self, changed: dict[str, ParsedFile | None]) -> None:
        """All at once, so that a declaration which only moves is never seen to be gone."""
        if changed:
            self._note_change()
        arrivals: dict[Key, list[Site]] = {}
        for path, parsed in sorted(changed.items()):
            self.faulty_files.discard(path)
            for declaration in self.files.pop(path, _NOTHING).declarations:
                arrivals.setdefault((declaration.kind, declaration.name), [])
            if parsed:
                self.files[path] = parsed
                if parsed.problems or parsed.flaws:
                    self.faulty_files.add(path)
                for declaration in parsed.declarations:
                    key = declaration.kind, declaration.name
                    arrivals.setdefault(key, []).append(Site(path, declaration))
        for key, sites in arrivals.items():
            if key in self.sites:
                sites += [site for site in self.sites[key] if site.path not in changed]
            self._declare(key, tuple(sorted(sites, key=attrgetter("path"))))

    def _declare(self, key: Key, sites: tuple[Site, ...]) -> None:
        old = self.sites.pop(key, ())
        if sites:
            self.sites[key] = sites
        (self.declared_twice.add if len(sites) > 1 else self.declared_twice.discard)(key)
        if len(old) == len(sites) and _specs_of(old) == _specs_of(sites):
            return
        self.invalidate(("spec", key[0]), key[1])
        for link, to in _links_of(old) ^ _links_of(sites):
            lists = self._links[link]
            was_there = to in lists
            toggle(lists, to, key)
            if was_there != (to in lists):
                self.invalidate("links", link)
            self.invalidate("linked", to)
        if bool(old) != bool(sites):
            for family in self._families:
                family.stale.add(key)


def _specs_of(sites: tuple[Site, ...]) -> list[Any]:
    return [site.declaration.spec for site in sites]


def _reading_of(external: Index | str | None) -> object:
    return external.texts if isinstance(external, Index) else external


def _links_of(sites: tuple[Site, ...]) -> set[Link]:
    links: set[Link] = set()
    for site in sites:
        links.update([("kind", site.declaration.kind), *site.declaration.links])
    return links
