"""kin fact add and invalidate."""

from collections.abc import Sequence
from typing import Annotated

from kindex.cache.cache import Record
from kindex.graph.selection import Selection
from kindex.operations.arguments import time_argument, word_argument
from kindex.operations.common import (
    GraphScope,
    Written,
    render_written,
)
from kindex.operations.declaration import Param, operation
from kindex.operations.facts import span_in_words
from kindex.operations.locking import Force
from kindex.trust.facts import SINGLE_VALUED, Fact, Facts, predicate_key
from kindex.workspace import Workspace
from kindex.writing import new_node, verification
from kindex.writing.changeset import Changeset
from kindex.writing.facts import create, interrupt, note_kept, note_restated, place
from vault.dates import utc_stamp
from vault.errors import KinError, UsageError
from vault.names import clean_tags, split_tags
from vault.node import Header, one_line
from vault.schema import REPLACED, Audience
from vault.validity import NEVER, Interval

Subject = Annotated[str, Param("What it is about. A node's title and its aliases mean the same.", "argument")]
Predicate = Annotated[str, Param("The relation, such as depends_on or status.", "argument")]


class FactAdded(Written):
    existing: bool
    valid_at: str
    invalid_at: str | None
    # The ids of the facts that it ended.
    retired: list[str]


class FactsEnded(Written):
    retired: list[str]


@operation(render_written, "changes")
def fact_add(
    workspace: Workspace,
    subject: Subject,
    predicate: Predicate,
    object: Annotated[str, Param("The value, or the other thing.", "words")],
    *,
    source: Annotated[str, Param("Where it is known from.")] = "",
    valid_at: Annotated[str, Param("The time from which it holds. By default, now.")] = "",
    invalid_at: Annotated[str, Param("The time from which it no longer holds.")] = "",
    replace: Annotated[bool, Param("End the subject's other values of this predicate.")] = False,
    keep: Annotated[bool, Param("Keep them, although the predicate is single-valued.")] = False,
    tags: Annotated[Sequence[str], Param("Tags.", split=split_tags)] = (),
    audience: Annotated[Audience | None, Param("By default the repository's, and private outside one.")] = None,
    force: Force = False,
) -> FactAdded:
    """Record one thing that holds of a subject, such as who owns a service or a ticket's status.

    A new status, priority, assigned_to, owned_by, reports_to, due or version ends the old one. Older news takes
    its place in the timeline, and a fact that is known already is not doubled.
    """
    subject, value = word_argument(subject, "subject"), word_argument(object, "object")
    predicate = word_argument(predicate_key(predicate), "predicate")
    wanted = Interval(time_argument(valid_at) or utc_stamp(), time_argument(invalid_at) or NEVER)
    if wanted.end <= wanted.start:
        raise UsageError(f"It would end at {wanted.end}, and start at {wanted.start}.", "Give an earlier --valid-at.")
    if replace and keep:
        raise UsageError("The other values cannot be both replaced and kept.", "Leave out --replace or --keep.")
    chosen = new_node.choose_audience(workspace, audience)
    store = workspace.home_for(chosen)
    project = "" if store.shared else workspace.project.key
    facts = Facts(workspace.graph, Selection(project=workspace.project.key), only_shared=store.shared)

    def is_on_its_side(record: Record) -> bool:
        """Nothing crosses the line between shared and private, nor from one project to the others."""
        if store.shared:
            return record.store.root == store.root
        return not record.store.shared and record.project == project

    known = facts.about(subject, "outgoing", predicate)
    same = [fact for fact in known if facts.entity(fact.object) == facts.entity(value)]
    is_exclusive = replace or (predicate in SINGLE_VALUED and not keep)
    displaced = [fact for fact in known if is_exclusive and fact not in same]
    has_company = keep and any(fact not in same and fact.interval.end > wanted.start for fact in known)
    same = [fact for fact in same if fact.record.store.shared or not store.shared]
    placed = place(same, [fact for fact in displaced if is_on_its_side(fact.record)], wanted)

    changes = Changeset(workspace, "fact add", force=force)
    for fact in placed.ended:
        interrupt(changes, fact, wanted.start)
    start, end = placed.interval.start, None if placed.interval.end == NEVER else placed.interval.end
    if placed.existing:
        node_id, title, file = placed.existing.record.id, placed.existing.record.title, placed.existing.record.file
        if (replace or predicate in SINGLE_VALUED) and is_on_its_side(placed.existing.record):
            if start < wanted.start:
                note_restated(changes.open(placed.existing.record), wanted.start)
            if has_company:
                note_kept(changes.open(placed.existing.record))
        if one_line(source) not in ("", placed.existing.source) or tags:
            workspace.notify("It keeps the source and the tags that it had. `kin edit` changes them.")
        if invalid_at and end != wanted.end:
            workspace.notify("Its end is unchanged. `kin fact invalidate --at TIME` sets one.")
    else:
        fields: Header = {
            "subject": subject,
            "predicate": predicate,
            "object": value,
            "source": one_line(source),
        }
        fields |= {"audience": chosen, "tags": [*clean_tags(tags)], "project": project}
        editor = create(changes, store, fields, placed.interval, REPLACED if placed.successor else "ended")
        if has_company and predicate in SINGLE_VALUED:
            note_kept(editor)
        node_id, title, file = editor.node.id, editor.node.title, store.file(editor.path)
    lines = [f"{'Already known' if placed.existing else 'Recorded'}: {title} ({node_id}, {span_in_words(start, end)})"]
    lines += [f"  ends: {_named(fact)}" for fact in placed.ended]
    lines += [f"  gives way to later news: {_named(placed.successor)}"] if placed.successor else []
    for fact in displaced:
        if not is_on_its_side(fact.record) and fact.holds_at(wanted.start):
            whose = "inherited" if fact.record.store.read_only else fact.record.audience
            workspace.notify(f"The {whose} fact {_named(fact)} says otherwise, and is left as it is.")
    return {
        "id": node_id,
        "title": title,
        "file": file,
        "message": "\n".join(lines),
        "changed": changes.commit(),
        "existing": bool(placed.existing),
        "valid_at": start,
        "invalid_at": end,
        "retired": [fact.record.id for fact in placed.ended],
    }


@operation(render_written, "changes")
def fact_invalidate(
    workspace: Workspace,
    subject: Subject,
    predicate: Predicate,
    object: Annotated[str, Param("The value that ends. It can be left out if there is only one.", "words")] = "",
    *,
    invalid_at: Annotated[str, Param("The time from which it no longer holds. By default, now.", flag="at")] = "",
    code: Annotated[str, Param("Why, in a word.")] = "ended",
    graph: GraphScope = "auto",
    force: Force = False,
) -> FactsEnded:
    """Record that a fact no longer holds. It stays in the timeline."""
    subject, predicate = word_argument(subject, "subject"), word_argument(predicate_key(predicate), "predicate")
    at, code = time_argument(invalid_at) or utc_stamp(), word_argument(code, "code")
    facts = Facts(workspace.graph, Selection(scope=graph, project=workspace.project.key))
    known = facts.about(subject, "outgoing", predicate)
    named = [fact for fact in known if not object.strip() or facts.entity(fact.object) == facts.entity(object)]
    if not (found := [fact for fact in named if fact.holds_at(at)]):
        triple = f"{subject} {predicate} {object}".strip()
        raise KinError(f"No fact '{triple[:200]}' holds at {at}.", "`kin fact timeline SUBJECT` lists what is known.")
    listed = "".join(f"\n  {_named(fact)}, {fact.record.audience}" for fact in found[:10])
    if len({facts.entity(fact.object) for fact in found}) > 1:
        raise KinError("It has several values.", f"Name the one that ends:{listed}")
    if len({fact.record.store.shared for fact in found}) > 1:
        raise KinError("It is both shared and private.", f"Say which ends, with --graph project or global:{listed}")
    changes = Changeset(workspace, "fact invalidate", force=force)
    for fact in found:
        verification.end(changes.open(fact.record), workspace.user, code, at)
    first = found[0].record
    return {
        "id": first.id,
        "title": first.title,
        "file": first.file,
        "message": "\n".join(f"Ended at {at}: {_named(fact)}" for fact in found),
        "changed": changes.commit(),
        "retired": [fact.record.id for fact in found],
    }


def _named(fact: Fact) -> str:
    return f"'{fact.record.title}' ({fact.record.id})"
