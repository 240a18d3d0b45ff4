"""What an agent is told around a tool call: the rules and decisions that govern it, each once."""

import zlib

from kindex.answering.briefing import Item
from kindex.hooks.calls import plan_of
from kindex.hooks.conversation import Conversation
from kindex.hooks.dialects import LISTEN_BEFORE_TOOLS, Answer, telling
from kindex.hooks.message import SHORT_TOKENS, Entry, Section, compose, node_entry
from kindex.policy.governing import blocks, findings_by_project, reasons_of
from kindex.policy.plans import Plan

_HELD = (
    "Kindex has held this call once, so that these are known before it is made. It goes through when it is repeated."
)


def around_a_call(conversation: Conversation, command: str = "") -> Answer:
    workspace, event = conversation.workspace, conversation.event
    folder = event.folder or workspace.project.start
    plan = Plan(folder, command=command) if command else plan_of(event, folder)
    if event.moment != "after tool":
        return _what_governs(conversation, plan)
    reminder = ""
    if plan.command and conversation.has_checkpoints:
        from kindex.hooks.after_commands import reminder_after

        reminder = reminder_after(conversation, plan)
    # The other hosts have had the rules before the call, and run this hook for checkpoints alone.
    is_due = event.adapter == "plain" or event.adapter not in LISTEN_BEFORE_TOOLS
    rules = _what_governs(conversation, plan)["text"] if is_due else ""
    return telling("\n".join(filter(None, [rules, reminder])))


def _what_governs(conversation: Conversation, plan: Plan) -> Answer:
    workspace, event = conversation.workspace, conversation.event
    is_before, listens = event.moment == "before tool", event.adapter in LISTEN_BEFORE_TOOLS
    entries: list[Entry] = []
    holding: list[Entry] = []
    for found in findings_by_project(workspace, plan):
        for record, own in found.items():
            # Having heard of a rule does not cover being about to break it.
            is_breach = any(finding.is_breach for finding in own)
            subjects = conversation.first_time([f"rule {record.id}", *[f"breach {record.id}"] * is_breach])
            if not subjects:
                continue
            entry = node_entry(workspace.graph, Item(record), "; ".join(reasons_of(own)), [*subjects]).with_its_text()
            entries.append(entry)
            # Even a host that listens gives our text with the call's result, which is too late for a breach.
            is_urgent = is_breach or (not listens and any(finding.kind == "covers" for finding in own))
            holding += [entry] * (is_urgent and blocks(record))
    # A call that could not be remembered would be held each time.
    is_held = bool(holding) and is_before and conversation.remembers and event.adapter != "plain"
    is_held = is_held and conversation.setting("hooks.hold_calls")
    # Nor may rules that did not fit hold the same call again.
    is_held = is_held and bool(conversation.first_time([f"held {zlib.crc32(repr(plan).encode())}"]))
    entries.sort(key=lambda entry: entry not in holding)
    what = "command" if plan.command else "change"
    message = compose([Section(f"In force for this {what}", entries)], SHORT_TOKENS, _HELD * is_held)
    conversation.take_back(it for entry in entries[len(message.included) :] for it in entry.subjects)
    if is_held:
        return {"text": message.text, "verdict": "hold"}
    if is_before and not listens:
        conversation.tell_later(message.text)
        return telling(message.text)
    return telling("\n".join(filter(None, [*conversation.collect(), message.text])))
