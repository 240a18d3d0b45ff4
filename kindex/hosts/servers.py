"""Our entry among a host's MCP servers."""

import json
from typing import Any, NamedTuple

from kindex.hosts.drafts import Draft
from kindex.hosts.json_file import JsonFile, Keys, value_at
from kindex.hosts.launch import own_server_arguments
from kindex.hosts.part import Part
from kindex.hosts.table import SERVER_NAME
from kindex.hosts.toml_file import TomlFile
from vault.errors import KinError

_SHOWN_KEYS = ("type", "command", "args", "enabled", "env_vars")


class Entry(NamedTuple):
    draft: Draft
    keys: Keys
    fields: dict[str, Any]

    @property
    def words(self) -> list[str]:
        command, arguments = self.fields.get("command", ""), self.fields.get("args")
        words = command if isinstance(command, list) else [command, *(arguments if isinstance(arguments, list) else [])]
        return [str(word) for word in words]

    @property
    def arguments(self) -> list[str] | None:
        """None if it has our name, but starts something else."""
        return own_server_arguments(self.words)


class Server(Part):
    def _file(self, draft: Draft, *, to_install: bool = False) -> JsonFile | TomlFile:
        if draft.path.endswith(".toml"):
            return TomlFile(draft)
        return JsonFile(draft, strict_for=self.host.title * (to_install and "server" in self.host.strict))

    def _entries_in(self, draft: Draft) -> list[Entry]:
        data = self._file(draft).data
        places = [(*keys, SERVER_NAME) for keys in self.host.server_keys]
        return [Entry(draft, keys, it) for keys in places if isinstance(it := value_at(data, keys), dict)]

    def entries(self) -> list[Entry]:
        drafts = self.drafts.existing(self.site, self.site.files.server + self.site.files.older_servers)
        return [entry for draft in drafts if SERVER_NAME in draft.text for entry in self._entries_in(draft)]

    def wanted(self, entry: Entry) -> dict[str, Any]:
        """The fields that are ours to set, with whatever the user has added to them."""
        launch, arguments = self.request.launch, entry.arguments or []
        if self.site.is_project and not any(word.startswith("--project-path") for word in arguments):
            arguments += self.host.project_arguments
        program, arguments = launch.program("kin-mcp"), launch.with_flags(arguments)
        fields: dict[str, Any] = {"type": self.host.server_type} if self.host.server_type else {}
        if self.host.server_type == "local":
            return fields | {"command": [program, *arguments]}
        fields |= {"command": program} | ({"args": arguments} if arguments or "args" in entry.fields else {})
        forwarded = entry.fields.get(self.host.forwards_by)
        if launch.variables and self.host.forwards_by == "env_vars" and isinstance(forwarded, list | None):
            fields["env_vars"] = [*(forwarded or []), *(it for it in launch.variables if it not in (forwarded or []))]
        secrets = [name for name in launch.variables if not name.startswith(("KIN_", "XDG_"))]
        if secrets and self.host.forwards_by == "env" and isinstance(forwarded, dict | None):
            fields["env"] = {name: f"${name}" for name in secrets} | (forwarded or {})
        return fields

    def install(self) -> None:
        entries = self.entries()
        for entry in entries:
            if entry.arguments is None:
                raise KinError(
                    f"The server '{SERVER_NAME}' in {entry.draft.path} is not kin-mcp, so it was left alone.",
                    "Rename or remove it, then try again.",
                )
            file = self._file(entry.draft, to_install=True)
            for key, value in self.wanted(entry).items():
                if isinstance(value, dict):  # One by one, to keep the comments between them.
                    for name in value:
                        file.set((*entry.keys, key, name), value[name])
                else:
                    file.set((*entry.keys, key), value)
        if all(entry.draft.path in map(self.site.path, self.site.files.older_servers) for entry in entries):
            entry = Entry(self.drafts.choose(self.site, self.site.files.server), self.host.server_keys[0], {})
            file = self._file(entry.draft, to_install=True)
            file.require(entry.keys, dict)
            file.set((*entry.keys, SERVER_NAME), self.wanted(entry))

    def uninstall(self) -> None:
        for entry in self.entries():
            if entry.arguments is not None:
                self._file(entry.draft).remove(entry.keys)

    def excerpt(self, draft: Draft) -> str:
        lines = []
        for entry in self._entries_in(draft):
            for key, value in entry.fields.items():
                shown = json.dumps(value, ensure_ascii=False, default=str) if key in _SHOWN_KEYS else "…"
                names = f" ({', '.join(value)})" if isinstance(value, dict) and value else ""
                lines.append(f"{'.'.join(map(str, entry.keys))}.{key} = {shown}{names}")
        return "\n".join(lines)
