"""Planning the changes for some parts of some hosts, and making them."""

import difflib
import os
from collections.abc import Sequence

from git_hooks.leaks import find_leak
from kindex.failures import explain
from kindex.hosts.drafts import Draft, Drafts
from kindex.hosts.hooks import Hooks
from kindex.hosts.instructions import Instructions
from kindex.hosts.own_files import Plugin, Skills
from kindex.hosts.part import Part, Request
from kindex.hosts.results import Change, Refusal
from kindex.hosts.servers import Server
from kindex.hosts.sites import Site
from vault.errors import KinError

_PARTS: dict[str, type[Part]] = {"server": Server, "hooks": Hooks, "instructions": Instructions, "skills": Skills}


class Plan:
    def __init__(self, sites: Sequence[Site], parts: Sequence[str], request: Request, *, uninstall: bool) -> None:
        self.refusals: list[Refusal] = []
        self._drafts = Drafts()
        # What changed each file, and that file before it did.
        self._steps: dict[Draft, list[tuple[str, Part, Draft]]] = {}
        for name in [name for name in _PARTS if name in parts]:
            # A host that can read another's instructions comes after it, and finds the file planned.
            for site in (
                sorted(sites, key=lambda site: len(site.files.instructions)) if name == "instructions" else sites
            ):
                kind = Plugin if name == "hooks" and site.host.hook_layout == "plugin" else _PARTS[name]
                self._take(name, kind(site, self._drafts, request), uninstall)

    def _take(self, name: str, part: Part, uninstall: bool) -> None:
        """All of a part, or none of it."""
        for draft in self._drafts.by_real_path.values():
            draft.remember()
        try:
            (part.uninstall if uninstall else part.install)()
            changed = [draft for draft in self._drafts.by_real_path.values() if draft.text != draft.remembered.text]
            for draft in changed:
                if draft.original is not None and not os.access(draft.real_path, os.W_OK):
                    raise KinError(
                        f"{draft.path} is read-only.", "Make it writable, or add the entry where the file is made."
                    )
        except (KinError, OSError) as error:
            self.refusals.append({"host": part.host.name, "part": name, "message": explain(error)[0]})
            for draft in self._drafts.by_real_path.values():
                draft.revert()
            return
        for draft in changed:
            self._steps.setdefault(draft, []).append((name, part, draft.remembered))

    @property
    def changes(self) -> list[Change]:
        changes: list[Change] = []
        for draft, steps in self._steps.items():
            if draft.content == draft.original:
                continue
            first_steps = {name: (part, before) for name, part, before in reversed(steps)}
            diffs = [_diff(part.excerpt(before), part.excerpt(draft)) for part, before in first_steps.values()]
            changes.append(
                {
                    "file": draft.path,
                    "action": "create" if draft.original is None else "delete" if draft.content is None else "update",
                    "hosts": list(dict.fromkeys(part.host.name for _, part, _ in steps)),
                    "parts": list(dict.fromkeys(name for name, _, _ in steps)),
                    "diff": "\n".join(reversed(diffs)),
                }
            )
        return changes

    def carry_out(self, recovery_folder: str) -> None:
        """A file that cannot be written becomes a refusal."""
        for draft, steps in list(self._steps.items()):
            try:
                self._drafts.write(draft, recovery_folder)
            except (KinError, OSError) as error:
                del self._steps[draft]
                self.refusals += [
                    {"host": part.host.name, "part": name, "message": explain(error)[0]} for name, part, _ in steps
                ]
        self._drafts.finish()


def _diff(before: str, after: str) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]
    return "\n".join(
        f"{line[0]}(a line with {leak.kind})" if (leak := find_leak(line, only_secrets=True)) else line
        for line in lines
        if not line.startswith("@@")
    )
