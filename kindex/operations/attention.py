"""kin attention."""

import math
from typing import Annotated, TypedDict

from kindex.hooks import attention, judge
from kindex.hooks.conversation import Conversation
from kindex.hooks.event import Event, with_payload
from kindex.hooks.turns import end_turn
from kindex.models.caps import dollars
from kindex.models.client import worst_cost
from kindex.operations.budget import Budget, budget
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state import attention as stored
from kindex.state import chats, usage
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError, UsageError

ConversationId = Annotated[str, Param("Only for this conversation.")]
_TYPICAL_PROMPT = "word " * 100


class Status(TypedDict):
    enabled: bool
    config_default: bool
    global_override: bool | None
    conversation_override: bool | None
    conversation_id: str
    ticks: int
    llm_configured: bool
    llm_model: str
    tick_interval: int
    max_candidates: int
    max_check_cost: float
    max_conversation_cost: float
    queued: int
    # Since when this project has waited for upkeep.
    upkeep_queued_at: str | None


def _conversation(workspace: Workspace, conversation_id: str) -> Conversation:
    return Conversation(workspace, with_payload(Event(conversation=conversation_id), {}))


def _render_status(status: Status, _: ShowPath) -> str:
    whose = f" for the conversation {status['conversation_id']}" * bool(status["conversation_id"])
    if not status["enabled"]:
        return f"Attention is off{whose}. Hints and the checks of tool calls do not need it."
    caps = f"{dollars(status['max_check_cost'])} a check and {dollars(status['max_conversation_cost'])} a conversation"
    how = f"by {status['llm_model']}, for at most {caps}" if status["llm_configured"] else "by its words, with no model"
    return f"Attention is on{whose}. One prompt in {status['tick_interval']} is judged {how}."


@operation(_render_status)
def attention_status(workspace: Workspace, *, conversation_id: ConversationId = "") -> Status:
    """Show whether attention is on, and what judges."""
    conversation, config, state = _conversation(workspace, conversation_id), workspace.config, workspace.state
    switches = stored.switches(state, conversation.id)
    queued_at = usage.upkeep_queued_at(state, workspace.project.key)
    return {
        "enabled": attention.is_on(conversation),
        "config_default": config["attention.enabled"],
        "global_override": switches.get(""),
        "conversation_override": switches.get(conversation.id) if conversation.id else None,
        "conversation_id": conversation.id,
        "ticks": chats.times_marked(state, conversation.key, attention.TICK),
        "llm_configured": config["llm.enabled"],
        "llm_model": config["llm.model"],
        "tick_interval": config["attention.tick_interval"],
        "max_candidates": config["attention.max_candidates"],
        "max_check_cost": config["attention.max_check_cost"],
        "max_conversation_cost": config["attention.max_conversation_cost"],
        "queued": stored.count_queued(state),
        "upkeep_queued_at": utc_stamp(queued_at) if queued_at else None,
    }


def _switched(workspace: Workspace, conversation_id: str, is_on: bool | None) -> Status:
    stored.switch(workspace.state, conversation_id, is_on)
    return attention_status(workspace, conversation_id=conversation_id)


@operation(_render_status, "changes", locked=False)
def attention_on(workspace: Workspace, *, conversation_id: ConversationId = "") -> Status:
    """Switch attention on. If a model is turned on, hooks then send it prompts and rules."""
    return _switched(workspace, conversation_id, True)


@operation(_render_status, "changes", locked=False)
def attention_off(workspace: Workspace, *, conversation_id: ConversationId = "") -> Status:
    """Switch attention off."""
    return _switched(workspace, conversation_id, False)


@operation(_render_status, "changes", locked=False)
def attention_inherit(workspace: Workspace, *, conversation_id: ConversationId = "") -> Status:
    """Undo `on` or `off`, so that the settings decide again."""
    return _switched(workspace, conversation_id, None)


class Raised(TypedDict):
    id: str
    title: str
    confidence: float
    reason: str


class Looked(TypedDict):
    status: str  # off, queued or checked.
    raised: list[Raised]
    text: str


def _render_looked(looked: Looked, _: ShowPath) -> str:
    outcomes = {"off": "Attention is off. --force checks all the same.", "queued": "Queued for `kin attention drain`."}
    return looked["text"] or outcomes.get(looked["status"], "Nothing needs attention.")


@operation(_render_looked, "adds", locked=False, self_delimited=True)
def attention_check(
    workspace: Workspace,
    *,
    text: Annotated[str, Param("A prompt.", stdin=True)] = "",
    conversation_id: ConversationId = "",
    force: Annotated[bool, Param("Even if attention is off.")] = False,
    enqueue: Annotated[bool, Param("Leave it for `drain`.")] = False,
) -> Looked:
    """See which rules attention raises for a prompt."""
    conversation = _conversation(workspace, conversation_id)
    if not text.strip() or (enqueue and not conversation.id):
        raise UsageError("A check needs a prompt, and a queued one a conversation.", "Add --text or --conversation-id.")
    if not force and not attention.is_on(conversation):
        return {"status": "off", "raised": [], "text": ""}
    if enqueue:
        attention.enqueue(conversation, text)
        return {"status": "queued", "raised": [], "text": ""}
    found = attention.look(conversation, text)
    return {
        "status": "checked",
        "raised": [{"id": it.id, "title": it.title, "confidence": round(sure, 2), "reason": why} for it, sure, why in found],
        "text": attention.worded(attention.entries_for(conversation, found)),
    }


class Drained(TypedDict):
    checked: int
    raised: int
    failed: int


def _render_drained(done: Drained, _: ShowPath) -> str:
    return f"Judged {counted(done['checked'], 'prompt')}, and raised {counted(done['raised'], 'node')}."


@operation(_render_drained, "adds", locked=False, failed=lambda done: bool(done["failed"]))
def attention_drain(workspace: Workspace) -> Drained:
    """Judge the queued prompts. Each conversation hears the outcome from its next hook."""
    done: Drained = {"checked": 0, "raised": 0, "failed": 0}
    while check := stored.take_next(workspace.state):
        own = Workspace(check.folder, workspace.data_dir, workspace.config_file, workspace.config.profile)
        conversation = Conversation(own, Event(check.client, "prompt", "", check.chat, check.instance))  # type: ignore[arg-type]
        try:
            with own.session():
                entries = attention.entries_for(conversation, attention.look(conversation, check.text))
                conversation.tell_later(attention.worded(entries))
        except KinError as error:
            workspace.notify(str(error))
            done["failed"] += 1
        else:
            done["checked"] += 1
            done["raised"] += len(entries)
    return done


@operation(budget.render)
def attention_budget(workspace: Workspace, *, conversation_id: ConversationId = "") -> Budget:
    """See what models have cost, in all and for one conversation."""
    return budget(workspace, conversation_id=conversation_id)


class Estimate(TypedDict):
    model: str
    messages: int
    tick_interval: int
    estimated_llm_checks: int
    per_check_estimate: dict[str, float]
    window_estimate: float


def _render_estimate(it: Estimate, _: ShowPath) -> str:
    return (
        f"{counted(it['messages'], 'prompt')} make up to {counted(it['estimated_llm_checks'], 'check')} by {it['model']}: "
        f"{dollars(it['per_check_estimate']['amount'])} each, and {dollars(it['window_estimate'])} in all, before any cap."
    )


@operation(_render_estimate)
def attention_estimate(
    workspace: Workspace, *, messages: Annotated[int, Param("How many prompts.", minimum=0)] = 100
) -> Estimate:
    """Estimate what the model judge would cost, for prompts of a hundred words. It calls nothing."""
    config = workspace.config
    interval = max(1, config["attention.tick_interval"])
    notes = [_TYPICAL_PROMPT[: judge.NOTE_CHARACTERS]] * min(config["attention.max_candidates"], 1000)
    prompt = judge.prompt_for(_TYPICAL_PROMPT, notes)
    amount, checks = worst_cost(workspace, prompt), math.ceil(messages / interval)
    return {
        "model": config["llm.model"],
        "messages": messages,
        "tick_interval": interval,
        "estimated_llm_checks": checks,
        "per_check_estimate": {"tokens_in": prompt.most_tokens(), "tokens_out": prompt.max_tokens, "amount": amount},
        "window_estimate": round(amount * checks, 6),
    }


@operation(lambda ids, _: f"Reinforced {counted(len(ids), 'node')}. {' '.join(ids)}".strip(), "adds", locked=False)
def attention_reinforce(
    workspace: Workspace,
    *,
    text: Annotated[str, Param("What the agent said. The nodes that it cites count as used.", stdin=True)] = "",
    conversation_id: Annotated[str, Param("Accepted. Use is counted for the project.")] = "",
    enqueue: Annotated[bool, Param("Accepted. Upkeep is always queued.")] = False,
) -> list[str]:
    """End a turn by hand, for a host without hooks: reinforce the nodes that were used, and queue upkeep."""
    return end_turn(workspace, text)
