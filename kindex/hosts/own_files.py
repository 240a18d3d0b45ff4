"""Files that are wholly ours: the skills, and OpenCode's plugin.

The last line of each names the hosts that use it, since several read one folder, and has a digest that shows an edit.
"""

import hashlib
import json
import os
import re
from importlib import resources

from kindex.hosts.drafts import Draft
from kindex.hosts.part import Part

TEXTS = resources.files(__package__) / "texts"

_SEAL = re.compile(r"^.* `kin setup` wrote this for ([a-z, ]+) \((\w+)\)\..*\s*\Z", re.MULTILINE)
_PLUGIN_HOOKS = re.compile(r"^const HOOKS = (\{.*?\});\r?$", re.MULTILINE | re.DOTALL)
_OLD_PLUGIN_OPENING = "// Kindex OpenCode plugin — installed by `kin setup-opencode-hooks`."


def _digest(body: str) -> str:
    return hashlib.sha256(body.replace("\r\n", "\n").encode()).hexdigest()[:12]


class _OwnFiles(Part):
    def _settle(self, draft: Draft, body: str | None) -> None:
        """Make this host one of the file's users or, without a body, stop it being one."""
        seal = _SEAL.search(draft.text)
        if draft.text.strip() and not (seal and seal[2] == _digest(draft.text[: seal.start()])):
            if seal or body:
                self.request.notify(f"{draft.path} has text of your own, so it was left as it is.")
            return
        users = set(seal[1].split(", ") if seal else []) - {self.host.name} | ({self.host.name} if body else set())
        if users:
            body = body or draft.text[: seal.start() if seal else 0].replace("\r\n", "\n")
            line = f"`kin setup` wrote this for {', '.join(sorted(users))} ({_digest(body)}). Once edited, it is yours."
            line = f"<!-- {line} -->" if draft.path.endswith(".md") else f"// {line}"
            draft.text = f"{body}{line}\n".replace("\n", draft.newline)
        elif seal:
            draft.text = ""

    def excerpt(self, draft: Draft) -> str:
        return draft.text


class Skills(_OwnFiles):
    def _bodies(self) -> dict[str, str]:
        return {
            os.path.join(self.site.files.skills, skill.name.removesuffix(".md"), "SKILL.md"): skill.read_text("utf-8")
            for skill in sorted((TEXTS / "skills").iterdir(), key=lambda skill: skill.name)
        }

    def install(self) -> None:
        for name, body in self._bodies().items():
            self._settle(self.drafts.open(self.site, name), body + "\n")

    def uninstall(self) -> None:
        for draft in self.drafts.existing(self.site, tuple(self._bodies())):
            self._settle(draft, None)


class Plugin(_OwnFiles):
    """OpenCode has no command hooks."""

    def _draft(self) -> Draft:
        return self.drafts.open(self.site, self.site.files.hooks)

    def commands(self) -> dict[str, list[str]]:
        """What the installed one runs, by event."""
        listed = (
            _PLUGIN_HOOKS.search(self._draft().text) if self.drafts.exists(self.site, self.site.files.hooks) else None
        )
        try:
            hooks = json.loads(listed[1]) if listed else {}
            return {event: [str(word) for word in hook["command"]] for event, hook in hooks.items()}
        except ValueError, KeyError, TypeError:
            return {}

    def outdated(self) -> list[Draft]:
        """kindex 0.49's, which OpenCode would load beside ours."""
        name = self.site.files.hooks.replace("plugins/", "plugin/")
        return [
            draft for draft in self.drafts.existing(self.site, (name,)) if draft.text.startswith(_OLD_PLUGIN_OPENING)
        ]

    def install(self) -> None:
        earlier = next(iter(self.commands().values()), [])
        lines = []
        for hook in self.host.hooks:
            fields = {"command": self.request.launch.hook_words(self.host, hook, earlier), "seconds": hook.seconds}
            lines.append(f'  "{hook.event}": {json.dumps(fields | ({"tools": hook.matcher} if hook.matcher else {}))}')
        listing = "const HOOKS = {\n" + ",\n".join(lines) + "\n};"
        self._change((TEXTS / "opencode.js").read_text("utf-8").replace("const HOOKS = {};", listing) + "\n")

    def uninstall(self) -> None:
        self._change(None)

    def _change(self, body: str | None) -> None:
        self._settle(self._draft(), body)
        for draft in self.outdated():
            draft.text = ""
