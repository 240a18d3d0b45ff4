"""One of kindex 0.49's records as a node's header and body."""

import contextlib
import json
import re
from datetime import UTC, datetime
from typing import Any

from kindex.transfer.links import LINKING_KEYS
from kindex.transfer.source import Row
from kindex.writing.new_node import title_from
from vault import dates, names, schema
from vault.errors import KinError
from vault.node import Header, OneLine, Plain, Value, one_line, texts_in
from vault.reader import MAX_TITLE

# What has no key of its own here, Kinbase's evidence as JSON, and a verification that grants nothing.
KEPT, EVIDENCE, UNCONFIRMED = "kindex", "kinbase", "imported_verification"
# Each is volatile, or is told in another way.
_PASSED_OVER = ("id", "audience", "edges", "updated_at", "last_accessed", "task_version", *LINKING_KEYS)
_DATES = ("created_at", "valid_at", "asserted_at", "expires", "due")
_TEXTS_IN_EXTRA = {
    "trigger": "trigger", "scope": "scope", "owner": "owner", "resets": "resets", "effort": "effort",
    "primer": "primer", "boundary": "boundary", "permissions": "permissions", "current_focus": "focus",
}  # fmt: skip
_LISTS_IN_EXTRA = {"attention_triggers": "attention_triggers", "remaining": "remaining", "file_paths": "files"}


def time_of(text: object) -> Plain:
    """In UTC, or empty. Without a zone, kindex wrote local time with a `T`, and SQLite wrote UTC with a space."""
    if isinstance(text, str) and text:
        with contextlib.suppress(ValueError, OverflowError, OSError, KinError):
            moment = datetime.fromisoformat(text if re.match(r"\d{4}-\d\d-", text) else dates.read_time(text))
            moment = moment.astimezone(UTC) if moment.tzinfo or "T" in text else moment
            return Plain(moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z")
    return Plain("")


def value_of(found: Any) -> Value:
    """JSON as a header holds it, less what is empty."""
    if isinstance(found, dict):
        values = {key: value_of(inner) for key, inner in found.items()}
        return {key: value for key, value in values.items() if value}
    if isinstance(found, list):
        return [value for inner in found if (value := value_of(inner))]
    return found if isinstance(found, str) else "" if found is None else Plain(json.dumps(found))


class Conversion:
    """It takes each value that it has a key for, and keeps whatever is left."""

    def __init__(self, record: Row) -> None:
        self.row, self.extra = dict(record), dict(record.get("extra", {}))
        self.fields: Header = {}
        self.body: str = self.row.pop("content", "")
        self.type = self._choice(self.row, "type", schema.NODE_TYPES) or "concept"
        self._title()
        self._common_fields()
        self._trust()
        self._operational_fields()
        if self.type == "session":
            self._segments()
        if (evidence := self.extra.pop(EVIDENCE, None)) is not None:
            self.fields[EVIDENCE] = json.dumps(evidence, ensure_ascii=False)
        self.row.pop("extra", None)
        given = self.row | self.extra
        self.unread_dates = [
            key for key in _DATES if given.get(key) and not self.fields.get(key.replace("created_at", "created"))
        ]
        left = self.extra | {key: value for key, value in self.row.items() if value not in ("", [], {})}
        self.fields[KEPT] = value_of({key: value for key, value in left.items() if key not in _PASSED_OVER})
        self.fields["type"] = self.type

    @staticmethod
    def _text(values: Row, key: str) -> str:
        return values.pop(key) if isinstance(values.get(key), str) else ""

    @staticmethod
    def _texts(values: Row, key: str) -> list[str]:
        if not (value := values.pop(key, None)):
            return []
        return names.split_commas(value) if isinstance(value, str) else texts_in(value_of(value))

    @staticmethod
    def _choice(values: Row, key: str, choices: tuple[str, ...]) -> str:
        return str(values.pop(key)).lower() if key in values and str(values[key]).lower() in choices else ""

    @staticmethod
    def _time(values: Row, key: str) -> Plain:
        if time := time_of(values.get(key)):
            del values[key]
        return time

    def _day(self, key: str) -> Plain:
        """With a time of day, the original is kept too."""
        try:
            day = dates.read_date(str(self.extra[key])) if self.extra.get(key) else ""
        except KinError:
            day = ""
        if day == self.extra.get(key):
            del self.extra[key]
        return Plain(day)

    def _title(self) -> None:
        title = self.row.pop("title", "")
        if self.type == "concept" and title.startswith("mode:") and self.extra.get("primer"):
            self.type, title = "mode", title.removeprefix("mode:")
            self.row["intent"], self.body = (
                self.row.get("intent") or self.body,
                self.body * bool(self.row.get("intent")),
            )
        # A rule's whole text is its title there, and here a title is one short line.
        is_unfit = len(title) > MAX_TITLE or "\n" in title.strip()
        if is_unfit and not self.body.startswith(title) and EVIDENCE not in self.extra:
            self.body = f"{title}\n\n{self.body}".rstrip("\n")
        fitting = one_line(title) if len(title) <= MAX_TITLE else ""
        self.fields["title"] = fitting or title_from(title.strip() or self.body.strip() or self.row["id"])

    def _common_fields(self) -> None:
        row, statuses = self.row, schema.statuses_of(self.type)
        status = self._choice(row, "status", (*statuses, "active"))
        own = self._choice(self.extra, f"{self.type}_status", statuses)
        # A finished task is an archived node there, but so is an open one that was put away.
        status = own if own and (status in ("", "active") or own in ("done", "cancelled", "completed")) else status
        if self.type == "watch" and self.extra.get("watch_status") in ("resolved", "expired"):
            status = "archived"
        if row.get("prov_when") == row.get("created_at"):
            row.pop("prov_when", None)
        if row.get("prov_source") == self.extra.get("supersedes"):
            row.pop("prov_source", None)
        weight = row.pop("weight") if 0 <= row.get("weight", -1) <= 1 else schema.DEFAULT_WEIGHT
        self.fields |= {
            "status": "" if status in ("active", statuses[0]) else status,
            "created": self._time(row, "created_at") or self._time(row, "prov_when"),
            "author": ", ".join(self._texts(row, "prov_who")),
            "aliases": [*names.unique(map(one_line, self._texts(row, "aka")))],
            "tags": [*names.clean_tags(self._texts(row, "domains") + self._texts(row, "tags"))],
            "weight": Plain("" if weight == schema.DEFAULT_WEIGHT else f"{weight:g}"),
            "intent": self._text(row, "intent"),
            "source": self._text(row, "prov_source"),
            "standing": self._choice(row, "standing", schema.STANDINGS).replace("unruled", ""),
            "expires": self._day("expires"),
        }

    def _trust(self) -> None:
        row = self.row
        for key in ("valid_at", "asserted_at"):
            self.fields[key] = self._time(row, key)
        if row.get("invalid_at"):
            self.fields["invalidated"] = OneLine(at=self._time(row, "invalid_at") or row.pop("invalid_at"))
        if row.get("verified_at") and row.get("verified_by"):
            parts = {
                "by": row.pop("verified_by"),
                "method": row.pop("prov_method", ""),
                "at": self._time(row, "verified_at"),
            }
            self.fields[UNCONFIRMED] = OneLine({key: value for key, value in parts.items() if value})
        bound = dict(row.get("referent", {}))
        referent: Header = {key: text for key in ("path", "url") if (text := self._text(bound, key))}
        if referent:
            scope, digest = self._text(bound, "digest_scope"), self._text(bound, "content_digest").lower()
            scheme = "sha256:" if len(digest) == 64 else "git:" * bool(re.fullmatch(r"[0-9a-f]{7,40}", digest))
            referent |= {"scope": scope * (scope != "file"), "digest": scheme + digest}
            referent["true_of"] = self._time(row, "true_of")
            self.fields["referent"], row["referent"] = value_of(referent), bound

    def _operational_fields(self) -> None:
        extra = self.extra
        if not extra:
            return
        self.fields |= {key: self._text(extra, old) for old, key in _TEXTS_IN_EXTRA.items()}
        self.fields |= {key: [*names.unique(self._texts(extra, old))] for old, key in _LISTS_IN_EXTRA.items()}
        self.fields["action"] = self._choice(extra, "action", schema.ACTIONS)
        if isinstance(extra.get("current_state"), dict):
            self.fields["state"] = value_of(extra.pop("current_state"))
        if path := self._text(extra, "relative_path"):
            self.fields["files"] = [*names.unique([path, *texts_in(self.fields["files"])])]
        self.fields["due"] = self._day("due")
        if self.type == "task":
            self.fields["priority"] = Plain(self._choice(extra, "priority", tuple("12345")).replace("3", ""))
            self.fields["scope"] = "" if self.fields["scope"] == "contextual" else self.fields["scope"]

    def _segments(self) -> None:
        """As `kin tag` writes them: the description is the intent, and each note starts with its time."""
        segments = self.extra.get("segments")
        if not self._text(self.extra, "tag") or not isinstance(segments, list):
            return
        if not self.fields["intent"]:
            self.fields["intent"], self.body = self.body, ""
        notes, rest = [self.body] * bool(self.body), []
        for segment in (dict(it) if isinstance(it, dict) else {"summary": it} for it in segments):
            focus, summary = self._text(segment, "focus"), self._text(segment, "summary")
            started, ended = self._time(segment, "started_at"), self._time(segment, "ended_at")
            time = ended or started or self.fields["created"]
            event = f"{time} {'Segment' if ended else 'Started'}" + f" ({focus})" * bool(focus)
            notes.append(event + f": {summary}" * bool(summary))
            rest += [segment | {"focus": focus}] * bool(value_of(segment))
        self.body, self.extra["segments"] = "\n\n".join(notes), rest
