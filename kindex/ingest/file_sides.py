"""Where the nodes of files go. They keep the files' names and folders, so the links between them hold as written."""

import os
import posixpath
import re
from typing import TYPE_CHECKING

from kindex.config.project import project_around, shorten_home
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.node_paths import MARKDOWN, node_path
from kindex.ingest.run import Run
from kindex.ingest.tree import Tree
from vault import names
from vault.node import texts_in
from vault.store import is_inside

if TYPE_CHECKING:
    from vault.markdown import Link

# Quick tests that spare parsing most texts.
_ROOTED_LINK = r"\](?:\(|: )<?/"
_LINK_TO_A_NOTE = r"(?i)\](?:\(|: )(?!https?:).{1,1000}?\.(?:md|markdown)\b"


class Side:
    """The shared or the private collection, and what it calls the files below `folder`."""

    def __init__(self, collection: Collection, folder: str, prefix: str, project: str = "") -> None:
        self.collection, self.project = collection, project
        self._folder, self._prefix = os.path.join(folder, ""), prefix
        self.held = {self._folder + key.removeprefix(prefix) for key in collection.keys if key.startswith(prefix)}

    def key(self, file: str) -> str:
        return self._prefix + file.removeprefix(self._folder)

    def keys_in(self, place: str) -> set[str]:
        """Of the files there that have a node. The place may lie outside the folder."""
        top = self.key(place) if place.startswith(self._folder) else shorten_home(place)
        return {key for key in self.collection.keys if is_inside(key, top)}

    def placed(self, file: str, read: Document) -> Document:
        """The file's document, with links that lead from its node where they led from the file."""
        from vault.relink import retarget_body

        def retarget(link: Link) -> str | None:
            if not link.target.lower().endswith(MARKDOWN):
                return None
            # A link such as `/docs/a.md` counts from the top, which the node does not share with its file.
            start = self._folder if link.target.startswith("/") else os.path.dirname(file)
            other = os.path.normpath(f"{start}/{link.target}")
            name = self._way(file, other) if other.startswith(self._folder) else link.target
            return None if link.wiki or name == posixpath.normpath(link.target) else name

        key, path, name = self.key(file), self._path(file), names.stem(file)
        fields = {**read.fields, "source": key, "project": self.project}
        # A wiki link finds it by the name that its node could not keep.
        if file.lower().endswith(MARKDOWN) and names.fold(name) != names.fold(names.stem(path)):
            fields["aliases"] = [*names.unique([*texts_in(fields.get("aliases", [])), name])]
        may_differ = _LINK_TO_A_NOTE if self.collection.store.shared else _ROOTED_LINK
        body = retarget_body(read.body, retarget) if re.search(may_differ, read.body) else read.body
        return read._replace(key=key, fields=fields, path=path, body=body)

    def _path(self, file: str) -> str:
        key = self.key(file)
        path = f"_{key}" if key.startswith("/") else key.removeprefix("~/")
        return node_path(path, is_shared=self.collection.store.shared)

    def _way(self, file: str, other: str) -> str:
        return posixpath.relpath(f"/{self._path(other)}", posixpath.dirname(f"/{self._path(file)}"))

    def link(self, file: str, other: str) -> str:
        name = self._way(file, other)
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
