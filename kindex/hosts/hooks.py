"""Our hooks among a host's."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kindex.hosts.drafts import Draft
from kindex.hosts.json_file import JsonFile, Keys, value_at
from kindex.hosts.launch import Call, hook_command, own_call
from kindex.hosts.part import Part
from kindex.hosts.table import SERVER_NAME, Hook

# What `setup-hooks --mode modern` of kindex 0.49 turns on in Claude Code.
_OLD_PLUGIN = ("enabledPlugins", "kindex-modern@skills-dir")


class Handler(NamedTuple):
    event: str
    keys: Keys
    # What goes when it goes: its group, if it is alone there.
    extent: Keys
    command: str
    matcher: str
    timeout: object
    # None for one that the user has named to be retired.
    call: Call | None

    def serves(self, hook: Hook) -> bool:
        return bool(self.call and self.call.is_current and (self.event, self.call.words[1]) == hook[:2])


class Hooks(Part):
    def _handlers(self, file: JsonFile) -> Iterator[Handler]:
        """Ours, in the file's order."""
        # Where the top level holds names, the user may have chosen another.
        for top in file.data if self.host.hooks_key == SERVER_NAME else [self.host.hooks_key]:
            for event, members in _items(file.data.get(top), dict):
                for number, member in _items(members, list):
                    group = _items(value_at(member, ("hooks",)), list)
                    inner: list[tuple[Keys, Any]] = [(("hooks", at), it) for at, it in group]
                    for below, handler in inner or [((), member)]:
                        command = value_at(handler, ("command",))
                        if (call := own_call(command)) or command in self.request.retired:
                            keys = (top, event, number, *below)
                            extent = keys if len(group) > 1 else keys[:3]
                            matcher = str(member.get("matcher") or "")
                            yield Handler(event, keys, extent, command, matcher, handler.get("timeout"), call)

    def _file_of_interest(self) -> JsonFile | None:
        """One that cannot have anything of ours need not parse."""
        drafts = self.drafts.existing(self.site, (self.site.files.hooks,))
        is_named = drafts and (self.request.retired or re.search(r"\bkin(dex)?\b", drafts[0].text))
        return JsonFile(drafts[0]) if is_named else None

    def handlers(self) -> list[Handler]:
        return list(self._handlers(file)) if (file := self._file_of_interest()) else []

    def _member(self, hook: Hook, command: str) -> dict[str, Any]:
        handler = {"command": command, "timeout": hook.seconds * self.host.ticks_per_second}
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        if self.host.hook_layout == "flat":
            return handler | matcher
        handler = {"type": "command"} | handler
        return matcher | {"hooks": [handler]} if matcher or self.host.hook_layout == "groups" else handler

    def file_as_the_host_reads_it(self) -> JsonFile:
        draft = self.drafts.open(self.site, self.site.files.hooks)
        return JsonFile(draft, strict_for=self.host.title * ("hooks" in self.host.strict))

    def install(self) -> None:
        file = self.file_as_the_host_reads_it()
        if self.host.hooks_version and "version" not in file.data:
            file.draft.found["without a version"] = _digest(file.data)
            file.set(("version",), self.host.hooks_version)
        earlier = next((it.call.words for it in self._handlers(file) if it.call and it.call.is_current), [])
        kept = []
        for hook in self.host.hooks:
            command = hook_command(self.request.launch.hook_words(self.host, hook, earlier), hook)
            place = (self.host.hooks_key, hook.event)
            file.require(place, list)
            # Codex's trust goes by a hook's position too, so the user's hooks must not move up.
            there = [it for it in self._handlers(file) if it.keys[:2] == place]
            if current := next((it for it in there if it.serves(hook)), None):
                file.set((*current.keys, "command"), command)
            elif outdated := next((it for it in there if len(it.extent) == 3), None):
                file.set(outdated.extent, self._member(hook, command))
            else:
                file.append(place, self._member(hook, command))
            kept.append((place, command))
        self._remove_all_but(file, kept)

    def uninstall(self) -> None:
        if not (file := self._file_of_interest()):
            return
        self._remove_all_but(file, [])
        if file.data.get(SERVER_NAME) == {"enabled": True}:
            file.remove((SERVER_NAME,))
        # Hooks that the user has added since need the version too.
        if "version" in file.data and file.draft.found.pop("without a version", None) == _digest(file.data):
            file.remove(("version",))

    def _remove_all_but(self, file: JsonFile, kept: list[tuple[tuple[str, str], str]]) -> None:
        """One of each in `kept` stays."""
        while True:
            handlers = list(self._handlers(file))
            names = [(it.keys[:2], it.command) for it in handlers]
            spare = [it for at, it in enumerate(handlers) if names[at] not in kept or names[at] in names[:at]]
            if not spare:
                break
            file.remove(spare[-1].extent)
        if value_at(file.data, _OLD_PLUGIN) is True:
            file.set(_OLD_PLUGIN, False)

    def excerpt(self, draft: Draft) -> str:
        file = JsonFile(draft)
        lines = [
            f"{it.event}{it.matcher and f' [{it.matcher}]'}, timeout {it.timeout}: {' '.join(it.command.splitlines())}"
            for it in self._handlers(file)
        ]
        return "\n".join(lines + [".".join(_OLD_PLUGIN)] * (value_at(file.data, _OLD_PLUGIN) is True))


def _items(value: Any, kind: type) -> list[tuple[Any, Any]]:
    """Empty if it is of another kind."""
    if not isinstance(value, kind):
        return []
    return list(value.items() if isinstance(value, dict) else enumerate(value))  # type: ignore[arg-type]


def _digest(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data | {"version": 0}, sort_keys=True).encode()).hexdigest()
