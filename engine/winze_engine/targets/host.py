"""What a team's own project already has, as far as its files say without running them."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from winze_engine.incremental.index import Index

# A kind, such as `macro`, and a name. Each target says which kinds it reads.
Name = tuple[str, str]


class Project(Struct, frozen=True):
    # From the output folder.
    folder: str = "."
    # With the files that have each, as paths from `folder`.
    names: Mapping[Name, tuple[str, ...]] = {}

    def of_kind(self, kind: str) -> Iterator[tuple[str, str]]:
        """Each name, with a file that has it."""
        return (
            (name, path) for (of, name), paths in self.names.items() if of == kind for path in paths
        )

    def located(self, path: str) -> str:
        return path if self.folder == "." else f"{self.folder}/{path}"


class Host(Struct, frozen=True):
    # The files in the output folder that winze did not generate.
    own: Project = Project()
    # The dbt project above that folder, of which the output is then a package.
    outer: Project | None = None


class Clash(Struct, frozen=True, order=True):
    # From the output folder.
    path: str
    message: str


def host_of(index: Index) -> Host:
    host: Host | None = index.given("host")
    return host or Host()
