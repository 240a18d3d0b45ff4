"""One private node for each project on this machine, from what the project says of itself."""

import os
import re
from collections.abc import Iterator

from kindex.config.project import config_file_in, project_around, shorten_home
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.foreign import tamed
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tree import read_text
from vault import ignore, names
from vault.config_file import parse_config
from vault.document import split
from vault.errors import KinError
from vault.git import find_repository, folders_upward, git_text
from vault.markdown import leading_heading
from vault.node import Edge, Header, texts_in
from vault.store import is_inside

_INSTRUCTIONS = ("agents.md", "claude.md", "gemini.md")
_READ = ("readme.md", "readme.rst", "readme.txt", "readme", *_INSTRUCTIONS)
_MANIFESTS = {
    "pyproject.toml": "python", "setup.py": "python", "package.json": "javascript", "tsconfig.json": "typescript",
    "go.mod": "go", "cargo.toml": "rust", "pom.xml": "java", "build.gradle": "java", "gemfile": "ruby",
    "composer.json": "php", "package.swift": "swift", "mix.exs": "elixir",
}  # fmt: skip
_SIGNS = {".git", ".kin", *_INSTRUCTIONS, *_MANIFESTS}
_DEPTH = 4


def ingest(run: Run) -> None:
    listed = [run.request.place] if run.request.place else run.workspace.config["project_dirs"]
    if not (roots := [os.path.realpath(os.path.expanduser(root)) for root in listed]):
        raise NotHere("No folder of projects is named.", "Give one, or run `kin config set --global project_dirs DIR`.")
    if run.request.audience not in ("", "private"):
        raise KinError("A project's node tells where it is on this machine, so it is private.", "Leave out --audience.")
    if run.request.place and not os.path.isdir(roots[0]):
        raise NotHere(f"{run.workspace.display(roots[0])} is no folder.", "Name the one that holds your projects.")
    unseen: set[str] = set()
    folders = sorted({folder for root in roots for folder in _projects_in(run, root, unseen, _DEPTH, is_root=True)})
    with Collection(run, "") as collection:
        held = {os.path.expanduser(key): key for key in collection.keys}
        gone = {
            key
            for folder, key in held.items()
            if any(is_inside(folder, root) for root in roots)
            and not unseen.intersection(folders_upward(folder))
            and not (os.path.isdir(folder) and _is_project(folder))
        }
        read = {}
        for folder in run.progress(folders):
            try:
                document, parents = _document(folder)
            except (KinError, OSError) as error:
                run.skip(shorten_home(folder), str(error))
                continue
            document = tamed(document, collection, run.workspace)
            if folder not in held and (old := collection.renamed_from(gone, document.body, document.title)):
                collection.rename(old, document.key)
            read[folder] = document, parents
        for document, parents in read.values():
            known = (read[parent][0] for parent in parents if parent in read)
            edges = [Edge("depends_on", collection.link_to(it.key, it.title), "inherits from it") for it in known]
            if not run.is_at_limit:
                collection.put(document._replace(edges=edges))
        collection.remove([] if run.is_at_limit else gone)


def _is_project(folder: str) -> bool:
    return not _SIGNS.isdisjoint(name.lower() for name in os.listdir(folder))


def _projects_in(run: Run, folder: str, unseen: set[str], depth: int, is_root: bool = False) -> Iterator[str]:
    """A repository's folders are its own, but a folder of repositories may hold instructions for them all."""
    try:
        entries = list(os.scandir(folder))
        if is_root and not entries and not run.request.force:
            raise OSError(0, "It is empty, as when a drive is not mounted")
    except OSError as error:
        unseen.add(folder)
        run.skip(shorten_home(folder), f"The folder cannot be read: {error.strerror}.")
        return
    present = {entry.name.lower() for entry in entries}
    repository = find_repository(folder) if ".git" in present else None
    if repository and repository.git_dir != repository.common_dir and repository.main_root != repository.common_dir:
        run.skip(shorten_home(folder), "It is a worktree of another project.")
        return
    if present & _SIGNS:
        yield folder
    if depth and (is_root or not (repository or present.intersection(_MANIFESTS))):
        for entry in entries:
            is_beside = not repository or os.path.lexists(f"{entry.path}/.git") or os.path.lexists(f"{entry.path}/.kin")
            if (
                entry.is_dir(follow_symlinks=False)
                and not ignore.is_hidden(entry.name)
                and is_beside
                and ignore.is_text(entry.name)
            ):
                yield from _projects_in(run, entry.path, unseen, depth - 1)


def _document(folder: str) -> tuple[Document, list[str]]:
    """And the folders of the projects that it inherits from."""
    present = {entry.name.lower(): entry for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)}
    texts: dict[str, str] = {}
    for entry in (present[name] for name in _READ if name in present):
        try:
            texts.setdefault(split(read_text(entry.path), "").body.strip(), entry.name)
        except KinError as error:
            raise KinError(f"{entry.name}: {error}") from None
    file = config_file_in(folder)
    config = parse_config(read_text(file), file) if os.path.isfile(file) and os.path.realpath(file) == file else {}

    def setting(key: str) -> list[str]:
        return [text for text in texts_in(config.get(key, "")) if text]

    name = os.path.basename(folder)
    # Headings such as "CLAUDE.md" or "Getting started" name no project.
    headings = (re.sub(r"\[?!\[.*", "", leading_heading(text)).strip() for text in texts)
    spelt = (
        it for it in headings if len(it) <= 60 and re.sub(r"\W|_", "", name.lower()) in re.sub(r"\W", "", it.lower())
    )
    title = next(iter(setting("name")), "") or next(spelt, name)
    tags = [*setting("domains"), *(tag for manifest, tag in _MANIFESTS.items() if manifest in present)]
    fields: Header = {
        "source": shorten_home(folder),
        "aliases": [name] * (names.fold(name) != names.fold(title)),
        "tags": [*names.clean_tags(tags)],
        # So that one project's instructions are never put before an agent in another.
        "project": project_around(folder).key or shorten_home(folder),
        "remote": _remote(folder),
    }
    body = "\n\n".join([*setting("description"), *(f"## {name}\n\n{text}" for text, name in texts.items() if text)])
    bases = (os.path.dirname(file), folder)
    paths = (
        os.path.realpath(os.path.join(base, os.path.expanduser(it))) for it in setting("inherits") for base in bases
    )
    parents = dict.fromkeys(path.removesuffix("/config").removesuffix("/.kin") for path in paths)
    return Document(shorten_home(folder), title, body, "project", fields), [it for it in parents if it != folder]


def _remote(folder: str) -> str:
    remote = git_text(folder, "config", "remote.origin.url") if os.path.lexists(f"{folder}/.git") else ""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", remote)
