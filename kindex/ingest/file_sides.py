"""Where the nodes of files go. They keep the files' names and folders, so the links between them hold as written."""

import os
import posixpath
import re

from kindex.config.project import project_around, shorten_home
from kindex.ingest.collection import Collection
from kindex.ingest.run import Run
from kindex.ingest.tree import Tree
from vault import ignore, names

MARKDOWN = (".md", ".markdown")


class Side:
    """The shared or the private collection, and what it calls the files below `folder`."""

    def __init__(self, collection: Collection, folder: str, prefix: str, project: str = "") -> None:
        self.collection, self.project = collection, project
        self._folder, self._prefix = os.path.join(folder, ""), prefix
        self.held = {self._folder + key.removeprefix(prefix) for key in collection.keys if key.startswith(prefix)}

    def key(self, file: str) -> str:
        return self._prefix + file.removeprefix(self._folder)

    def path(self, file: str) -> str:
        """Of its node. A store would skip a hidden folder."""
        key = self.key(file)
        parts = (f"_{key}" if key.startswith("/") else key.removeprefix("~/")).split("/")
        path = "/".join(f"_{part}" if ignore.is_hidden(part) else part for part in parts)
        return path if path.lower().endswith(MARKDOWN) else f"{path}.md"

    def link(self, file: str, other: str) -> str:
        name = posixpath.relpath(f"/{self.path(other)}", posixpath.dirname(f"/{self.path(file)}"))
        return self.collection.id_of(self.key(other)) if re.search(r"[\[\]|#]", name) else name


def sides_for(run: Run, tree: Tree) -> tuple[list[Side], Side]:
    """Each side, the shared one first, and the one that takes new files.

    All places share the private collection, and all of a repository the shared one, so places may overlap.
    """
    workspace, asked = run.workspace, run.request.audience
    project = project_around(tree.place).key if tree.repository else ""
    prefix = os.path.join(project or shorten_home(os.path.join(tree.top, "")), "")
    audience = "private" if workspace.opted_in else asked
    private = Side(Collection(run, "on this machine", audience=audience), tree.top, prefix, project)
    usual: str = workspace.config["audience"]
    audience = usual if asked in ("", "private") else asked
    if not workspace.opted_in or audience == "private":
        return [private], private
    is_own = tree.is_in_git and tree.top == workspace.project.top
    # A shared node must not tell where an outside folder is, and two folders may have one name.
    name = "" if is_own else f"{os.path.basename(tree.top)}-{names.derived_id('folder', prefix)[:6]}"
    shared = Side(Collection(run, name, audience=audience), tree.top, name and f"{name}/")
    return [shared, private], shared if asked != "private" and (asked or is_own) else private
