"""A node as the rule that it states."""

from git_hooks.rules import Rule
from kindex.cache.cache import Record
from vault.names import fold, split_commas
from vault.node import one_line

_REASON_CHARACTERS = 300


def rule_of(record: Record) -> Rule:
    fields = record.header()[3]

    def texts(key: str) -> tuple[str, ...]:
        value = fields.get(key, [])
        return tuple(item for item in value if isinstance(item, str) and item) if isinstance(value, list) else ()

    body = one_line(record.excerpt(0, 4 * _REASON_CHARACTERS)).removeprefix("# ")
    # The title is often the body's first sentence.
    reason = f"{body}.".removeprefix(f"{record.title}.")[:-1].strip()
    # A checkpoint is there to be gone through.
    action = str(fields.get("action") or ("verify" if record.type == "checkpoint" else "warn")).strip().lower()
    triggers = tuple(fold(name).replace("_", "-") for name in split_commas(one_line(fields.get("trigger", ""))))
    paths, forbid, required = map(texts, ("paths", "forbid", "require_change"))
    return Rule(
        record.id, record.title, one_line(reason, _REASON_CHARACTERS), action, triggers, paths, forbid, required
    )


