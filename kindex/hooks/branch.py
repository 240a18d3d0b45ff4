"""The files that a branch has changed, and what is known of them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack

from kindex.cache.analysis import terms_of
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.places import naming_files
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from vault.git import MAIN_REFS, Repository, asking_git
from vault.store import is_in_kin_folder

_MOST_COMMITS = 100
_MOST_FILES = 200
_FILES_SOUGHT_IN_TEXT = 20
# A name that more nodes hold, such as README.md, tells nothing of this file.
_MOST_MENTIONS = 5


class Changes:
    """Git looks for them while the caller goes on."""

    def __init__(self, repository: Repository, stack: ExitStack) -> None:
        self.top = repository.root
        # As a pattern, a ref that is not there is no error.
        main_branches = [f"--glob={ref[:-1]}[{ref[-1]}]" for ref in MAIN_REFS]
        listing = ("-z", "--no-renames", "--ignore-submodules")
        self._uncommitted = stack.enter_context(
            asking_git(self.top, "status", "--porcelain", "--untracked-files=all", *listing)
        )
        history = ("log", f"-{_MOST_COMMITS}", "--format=", "--name-only", "--no-show-signature", *listing)
        self._committed = stack.enter_context(asking_git(self.top, *history, "HEAD", "--not", *main_branches, "--"))

    def paths(self) -> list[str]:
        """From the top: what is not committed, and then what the main branch lacks, the latest first."""
        uncommitted, committed = (it.read().split(b"\0") for it in (self._uncommitted, self._committed))
        found = [entry[3:] for entry in uncommitted] + committed
        return [path.decode(errors="replace") for path in dict.fromkeys(found) if path]


def known_of(graph: Graph, selection: Selection, changes: Changes) -> dict[Record, str]:
    """The nodes in force that name a changed file, or that the branch changed, each with how."""
    paths = changes.paths()
    code = [path for path in paths if not is_in_kin_folder(path)][:_MOST_FILES]
    found = {record: f"on {path}" for record, path in naming_files(graph, selection, code).items()}
    for record, path in _mentioning(graph, selection, code[:_FILES_SOUGHT_IN_TEXT]):
        found.setdefault(record, f"mentions {path}")
    for path in [path for path in paths if is_in_kin_folder(path)][:_FILES_SOUGHT_IN_TEXT]:
        for record in graph.at_file(os.path.join(changes.top, path)):
            if record.type != "task":
                found.setdefault(record, "")
    return {record: how for record, how in found.items() if holds(record)}


def _mentioning(graph: Graph, selection: Selection, paths: list[str]) -> Iterator[tuple[Record, str]]:
    own = selection._replace(only_project=True).where("type != 'session'")
    # A large vault takes time to search, and seldom has a node of this project.
    if not graph.select(own._replace(scope="global"), 1):
        own = own._replace(scope="project")
    for path in paths:
        # With its folder, as many files share a bare name.
        name = "/".join(path.split("/")[-2:])
        if len((phrase := terms_of(name)).split()) > 1:
            holding = own.where("number IN (SELECT rowid FROM terms WHERE terms MATCH ?)", f'"{phrase}"')
            records = graph.select(holding, _MOST_MENTIONS + 1)
            yield from ((record, path) for record in records if len(records) <= _MOST_MENTIONS)
