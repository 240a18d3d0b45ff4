"""Profiles: separate data folders and vaults, of which each command uses one."""

import os

from kindex.config.layers import Layers
from kindex.config.project import Project
from vault import files
from vault.errors import KinError, UsageError, did_you_mean
from vault.store import is_inside

_STAMP = "profile"


def folder_named(settings: Layers, path: str) -> str:
    """A relative path counts from the user's config, so that it means the same in every folder."""
    return path and os.path.realpath(os.path.join(os.path.dirname(settings.user_file), os.path.expanduser(path)))


def data_dir_of(settings: Layers, profile: str) -> str:
    own = settings.values.get(f"profiles.{profile}.data_dir") or f"~/.kindex-{profile}"
    return folder_named(settings, own if profile else settings["data_dir"])


def vault_of(settings: Layers, profile: str) -> str:
    return folder_named(settings, settings.values.get(f"profiles.{profile}.vault" if profile else "vault", ""))


def roots_of(settings: Layers, profile: str) -> list[str]:
    return [folder_named(settings, root) for root in settings.values.get(f"profiles.{profile}.roots", [])]


def by_roots(settings: Layers, project: Project) -> str:
    roots = [(root, name) for name in settings["profiles"] for root in roots_of(settings, name)]
    # A linked worktree may lie anywhere, and belongs where its repository does.
    places = (project.start, project.repository.main_root if project.repository else project.start)
    matches = ([(len(root), name) for root, name in roots if is_inside(place, root)] for place in places)
    return str(max(next(filter(None, matches), [(0, "")]))[1])


def choose(settings: Layers, project: Project, asked: str | None, wished: str) -> tuple[str, str]:
    """The profile, and what chose it. `wished` is the project's, once that is trusted."""
    names = list(settings["profiles"])
    for name, source in (
        (asked, "flag"),
        (os.environ.get("KIN_PROFILE"), "env"),
        (wished, "project"),
        (by_roots(settings, project), "roots"),
        (settings["default_profile"], "default"),
    ):
        if name and name not in names:
            hint = did_you_mean(name, names) or f"Make it with `kin profile create {name}`."
            raise UsageError(f"There is no profile '{name}'.", hint)
        if name:
            return name, source
    return "", "none"


def stamp_of(data_dir: str) -> str:
    return (files.read_bytes(os.path.join(data_dir, _STAMP)) or b"").decode(errors="replace").strip()


def stamp(data_dir: str, profile: str) -> None:
    if profile and not stamp_of(data_dir):
        files.replace(os.path.join(data_dir, _STAMP), f"{profile}\n".encode(), 0o600)


def require_own(settings: Layers, data_dir: str, profile: str) -> None:
    """By its stamp or, before its first use, by the config."""
    stamp = stamp_of(data_dir)
    owners = [stamp] if stamp else [it for it in settings["profiles"] if data_dir_of(settings, it) == data_dir]
    if owners and profile not in owners:
        raise UsageError(
            f"{data_dir} belongs to the profile '{owners[0]}', and this is "
            + (f"'{profile}'." if profile else "none."),
            f"Use --profile {owners[0]}, or another folder. If you renamed the profile, delete {data_dir}/{_STAMP}.",
        )


def require_apart(settings: Layers, folder: str, profile: str) -> None:
    """A data folder or a vault must not hold, or lie in, another profile's."""
    for other in (other for other in settings["profiles"] if other != profile):
        for theirs in filter(None, (data_dir_of(settings, other), vault_of(settings, other))):
            if is_inside(folder, theirs) or is_inside(theirs, folder):
                raise KinError(
                    f"{folder} overlaps {theirs}, which the profile '{other}' uses.", "Choose another folder."
                )
