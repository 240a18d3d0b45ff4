"""What an agent is told when its session starts."""

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from kindex.answering.briefing import Item, gather
from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.hooks import branch, collabs
from kindex.hooks.conversation import PRIMED, Conversation
from kindex.hooks.message import Entry, Message, Section, compose, node_entry, plain
from kindex.policy.session_tags import own_tag
from kindex.state import usage
from kindex.workspace import Workspace
from vault.names import fold
from vault.node import texts_in

if TYPE_CHECKING:
    from kindex.search.grounding import Verdict

_HOW_TO_USE = (
    "Kindex is this project's memory. Its tools search it, check a planned change against it, and add the decisions"
    " and tasks that later work should know of."
)
_MOST_KNOWLEDGE = 8
_MOST_TASKS = 5
_MOST_OTHERS = 10
_MOST_CONSTRAINTS = 100
_USED_LATELY = 30 * 86_400


class Briefing(NamedTuple):
    message: Message
    grounding: Verdict | None


def brief(conversation: Conversation, topic: str, tokens: int, *, for_an_agent: bool) -> Briefing:
    workspace = conversation.workspace
    repository = workspace.project.repository
    with contextlib.ExitStack() as stack:
        changes = repository and branch.Changes(repository, stack)
        graph, selection = workspace.graph, Selection(project=workspace.project.key)
        (constraints, knowledge, reminders), grounding = gather(workspace, topic, _MOST_KNOWLEDGE, selection, True)
        of_branch = branch.known_of(graph, selection, changes) if changes else {}
    workspace.mention_withheld_rules()
    if not topic.strip():
        knowledge = [*map(Item, _most_used(workspace)), *knowledge]
        constraints.sort(key=lambda item: (item.record.constraint_action() != "block", item.record not in of_branch))
    told: set[Record] = set()

    def section(heading: str, items: list[Item], most: int) -> Section:
        fresh = list({item.record: item for item in items if item.record not in told}.values())
        told.update(item.record for item in fresh)
        entries = [node_entry(graph, item, of_branch.get(item.record, "")) for item in fresh[:most]]
        return Section(heading, entries, len(fresh) - len(entries))

    watches = [item for item in reminders if item.record.type == "watch"]
    sections = [
        section("Constraints", constraints, _MOST_CONSTRAINTS),
        Section("Voice", list(_voice(workspace))),
        Section("Session tag", list(_tag(workspace))),
        *_tasks(workspace),
        section("Watches", watches, _MOST_OTHERS),
        Section("Collabs", collabs.at_the_start(conversation)),
        section("This branch", [*map(Item, of_branch)], _MOST_OTHERS),
        section("Directives and checkpoints", reminders, _MOST_OTHERS),
        section("Knowledge", [item for item in knowledge if item.record.type != "task"], _MOST_KNOWLEDGE),
    ]
    if not for_an_agent:
        return Briefing(compose(sections, tokens), grounding)
    sections.insert(1, Section("Notices", [Entry(f"- {plain(notice, 60)}") for notice in workspace.notices[:3]]))
    opening = _HOW_TO_USE * (workspace.config["reminders.remind_kindex_usage"] and tokens >= 400)
    message = compose(sections, tokens, opening)
    conversation.first_time([PRIMED, *(subject for entry in message.included for subject in entry.subjects)], 0)
    return Briefing(message._replace(text=message.text or opening), grounding)


def _most_used(workspace: Workspace) -> list[Record]:
    ids = usage.most_used(workspace.state, workspace.project.key, time.time() - _USED_LATELY, 3)
    records = (record for node_id in ids for record in workspace.graph.called(fold(node_id), BY_ID))
    return [record for record in records if workspace.project.key and record.store.shared and holds(record)]


def _voice(workspace: Workspace) -> Iterator[Entry]:
    def lines(name: str, value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            yield from (line for key, inner in value.items() for line in lines(f"{name} {key}", inner))
        elif value:
            yield f"{name.removeprefix('voice ')}: {'; '.join(text.rstrip('.') for text in texts_in(value))}"

    for key in ("voice", "standards", "values"):
        yield from (Entry(f"- {plain(line, 100)}") for line in lines(key, workspace.config[key]))


def _tag(workspace: Workspace) -> Iterator[Entry]:
    if tag := own_tag(workspace):
        node = tag.node()
        yield Entry(f"- {plain(tag.title, 30)} ({tag.status}): {plain(node.text('focus'), 50)}".removesuffix(": "))
        if remaining := node.texts("remaining"):
            yield Entry(f"  remaining: {plain(', '.join(remaining), 70)}")
        if notes := node.body.strip():
            yield Entry(f"  last: {plain(notes.rpartition(chr(10) * 2)[2], 70)}")


def _tasks(workspace: Workspace) -> Iterator[Section]:
    if not workspace.graph.count(Selection(types=["task"])):
        return
    from kindex.work import tasks

    here = [task for task in tasks.load(workspace) if task.belongs_here]
    mine, ready = [task for task in here if task.is_mine], [it for it in here if not it.obstacle and not it.is_mine]
    for heading, found in (("Your tasks", mine), ("Ready tasks", ready)):
        entries = [Entry(f"- {plain(tasks.task_line(task), 50)}") for task in found[:_MOST_TASKS]]
        yield Section(heading, entries, len(found) - len(entries))
