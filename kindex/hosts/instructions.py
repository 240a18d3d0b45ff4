"""Our marked block in the file that a host gives its model."""

import hashlib
import os
import re

from kindex.hosts.drafts import Draft, Unreadable
from kindex.hosts.json_file import JsonFile, value_at
from kindex.hosts.own_files import TEXTS
from kindex.hosts.part import Part

# It names the hosts that use it, since several read one file.
_BEGIN = re.compile(r"^<!-- kindex:begin for ([a-z, ]+)\.[^\n]*\n", re.MULTILINE)
_END = re.compile(r"^<!-- kindex:end -->[ \t]*(\r?\n|\Z)", re.MULTILINE)
_RULE_HEADER = "---\ndescription: How to use Kindex, the project's memory\nalwaysApply: true\n---\n"
_ONLY_A_RULE_HEADER = re.compile(r"---\s+description: [^\n]*[Kk]index[^\n]*\s+alwaysApply: true\s+---\s*")
_SEE_CLAUDE_MD = "The instructions of this project itself are in CLAUDE.md. Read that file too.\n\n"
# kindex 0.49 marks no end, so its two texts are known by their lengths in lines and their digests.
_OLD_HEADING = re.compile(r"^## Kindex memory\r?$", re.MULTILINE)
_OLD_TEXTS = {49: "d86af4afe0ff3b4a", 48: "f9f657cfa8b908aa"}


def instructions_text(file_name: str = "") -> str:
    return (_RULE_HEADER + "\n") * file_name.endswith(".mdc") + (TEXTS / "instructions.md").read_text("utf-8")


class Instructions(Part):
    def _names(self) -> tuple[str, ...]:
        """Gemini CLI's settings can rename its file."""
        if self.host.name == "gemini":
            for draft in self.drafts.existing(self.site, self.site.files.server):
                named = value_at(JsonFile(draft).data, ("context", "fileName"))
                names = [it for it in (named if isinstance(named, list) else [named]) if isinstance(it, str)]
                if names := [name for name in names if re.fullmatch(r"[\w.-]+\.md", name)]:
                    return (*names, names[0])
        return self.site.files.instructions

    def _holders(self) -> list[Draft]:
        drafts = self.drafts.existing(self.site, self._names() + self.site.files.instructions)
        return [draft for draft in drafts if self.host.name in _users(draft) or _old_spans(draft)]

    def install(self) -> None:
        existing, holders = self.drafts.existing(self.site, self._names()), self._holders()
        # The user's own file comes first, even if it is newer than a file of ours: that one could be hiding it.
        preferred = [*filter(_has_other_text, existing), *(it for it in existing if it in holders)]
        draft = preferred[0] if preferred else self.drafts.choose(self.site, self._names())
        for other in holders:
            if other is not draft:
                self._leave(other)
        self._write(draft, _users(draft) | {self.host.name})
        if _OLD_HEADING.search(draft.text):
            self.request.notify(
                f"{draft.path} has a section 'Kindex memory' that is not exactly kindex 0.49's, so it stays. "
                "Remove it if it only repeats the new block."
            )

    def uninstall(self) -> None:
        for draft in self._holders():
            self._leave(draft)

    def _leave(self, draft: Draft) -> None:
        self._write(draft, _users(draft) - {self.host.name})

    def _write(self, draft: Draft, users: set[str]) -> None:
        spans = _own_spans(draft)
        for span in reversed(spans[bool(users) :]):
            draft.cut(*span)
        is_a_rule = draft.path.endswith(".mdc")
        if not users:
            if is_a_rule and _ONLY_A_RULE_HEADER.fullmatch(draft.text):
                draft.text = ""
            return
        start, end = spans[0] if spans else (0, 0)
        block = (
            f"<!-- kindex:begin for {', '.join(sorted(users))}. `kin setup` rewrites what is between these marks. -->\n"
            f"{_SEE_CLAUDE_MD * self._hides_claude_md(draft)}"
            f"{instructions_text()}<!-- kindex:end -->\n"
        )
        if spans:
            draft.text = draft.text[:start] + block.replace("\n", draft.newline) + draft.text[end:]
        else:
            draft.text = draft.text or _RULE_HEADER * is_a_rule
            draft.append(block)

    def _hides_claude_md(self, draft: Draft) -> bool:
        """Codex reads only AGENTS.md, and OpenCode stops reading CLAUDE.md once that exists."""
        if not self.site.is_project or os.path.basename(draft.path) != "AGENTS.md" or _has_other_text(draft):
            return False
        return any(map(_has_other_text, self.drafts.existing(self.site, ("CLAUDE.md",))))

    def excerpt(self, draft: Draft) -> str:
        return "".join(draft.text[start:end] for start, end in _own_spans(draft))


def _own_spans(draft: Draft) -> list[tuple[int, int]]:
    return sorted(_spans(draft) + _old_spans(draft))


def _has_other_text(draft: Draft) -> bool:
    edges = [0, *(edge for span in _own_spans(draft) for edge in span), len(draft.text)]
    return any(draft.text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))


def _users(draft: Draft) -> set[str]:
    return {name for begin in _BEGIN.finditer(draft.text) for name in begin[1].split(", ")}


def _spans(draft: Draft) -> list[tuple[int, int]]:
    spans = []
    for begin in _BEGIN.finditer(draft.text):
        end = _END.search(draft.text, begin.end())
        if not end or _BEGIN.search(draft.text, begin.end(), end.start()):
            line = draft.text.count("\n", 0, begin.start()) + 1
            raise Unreadable(draft.path, line, "kindex's block has no line `<!-- kindex:end -->`")
        spans.append((begin.start(), end.end()))
    return spans


def _old_spans(draft: Draft) -> list[tuple[int, int]]:
    spans = []
    for heading in _OLD_HEADING.finditer(draft.text):
        for length, digest in _OLD_TEXTS.items():
            text = "".join(draft.text[heading.start() :].splitlines(keepends=True)[:length])
            if hashlib.sha256(text.replace("\r\n", "\n").rstrip().encode()).hexdigest().startswith(digest):
                spans.append((heading.start(), heading.start() + len(text)))
    return spans
