"""kin ask."""

import os
from typing import Annotated, TypedDict

from kindex.answering.drafting import checked, prompt_for, second_tier
from kindex.answering.evidence import find
from kindex.answering.questions import PLANS, Kind, classify
from kindex.answering.sources import Source, by_shared_words, within
from kindex.graph.selection import Selection
from kindex.operations.arguments import day_argument
from kindex.operations.common import GraphScope, Summary, headline, summarise
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.search.budget import tokens_in
from kindex.search.grounding import Verdict
from kindex.workspace import Workspace
from vault.dates import today
from vault.errors import KinError, UsageError
from vault.schema import MAX_FILE_BYTES
from vault.text import BOM, decode

_GIVEN = "From the context file"


class Cited(Summary):
    label: str
    passage: str
    details: list[str]


class ContextItem(TypedDict):
    label: str
    text: str


class Answer(TypedDict):
    question: str
    question_type: Kind
    as_of: str
    grounding: Verdict
    known: bool
    # A model's text, and the labels that it cites. Empty if the sources are all there is.
    answer: str
    citations: list[str]
    dropped_citations: list[str]
    model: str
    cost: float
    # Why no model answered, though one was to.
    fallback: str
    sources: list[Cited]
    context_items: list[ContextItem]
    # Whether more matches than is given.
    incomplete: bool


def _render(result: Answer, _: ShowPath) -> str:
    sources = [Source(it["label"], headline(it), it["passage"], it["details"]) for it in result["sources"]]
    sources += [Source(it["label"], _GIVEN, it["text"]) for it in result["context_items"]]
    if result["citations"]:
        cited = (source for source in sources if source.label in result["citations"])
        named = (it._replace(details=[], passage=it.passage * (it.heading == _GIVEN)).text() for it in cited)
        return "\n".join([result["answer"], "", *named])
    if not result["known"]:
        nearest = [source._replace(passage="", details=[]).text() for source in sources if source.heading != _GIVEN]
        return "\n".join(["Not known." + " These come closest, and do not answer it:" * bool(nearest), *nearest])
    opening = f"The best passages for this {result['question_type']} question, as of {result['as_of']}."
    opening += " They may not answer it." * (result["grounding"] != "grounded")
    closing = "More nodes match than are shown." * result["incomplete"]
    return "\n\n".join(filter(None, [result["answer"], opening, *(source.text() for source in sources), closing]))


@operation(_render, calls_out=True)
def ask(
    workspace: Workspace,
    question: Annotated[str, Param("The question, as you would say it.", "words", stdin=True)],
    *,
    as_of: Annotated[str, Param("The date to take for today, in words such as 'now' and 'ago'.", only="cli")] = "",
    context_file: Annotated[str, Param("A file of more things to answer from, one on each line.", only="cli")] = "",
    graph: GraphScope = "auto",
    answer: Annotated[
        bool, Param("Also have the user's model draft an answer, which costs money.", only="mcp", on_for_cli=True)
    ] = False,
    max_tokens: Annotated[int, Param("A budget for the passages. By default it suits the question.", minimum=0)] = 0,
) -> Answer:
    """Get the passages that answer a question, with their sources, or "not known".

    Use it for one question: a fact, how to do something, why it is so, or an overview. On the command line, a model
    that you have turned on writes a cited answer from them. Private nodes of other projects are left out.
    """
    if not (question := question.strip()):
        raise UsageError("The question is empty.", "Ask one, as in `kin ask why do we use Postgres`.")
    day = day_argument(as_of) or today()
    kind = classify(question)
    uses_model = answer and workspace.config["llm.enabled"]
    close, other = by_shared_words(workspace.graph, question, _lines_of(context_file))
    selection = Selection(scope=graph, project=workspace.project.key)
    findings = find(workspace, question, PLANS[kind], selection)
    summaries = {f"S{number}": summarise(found.record) for number, found in enumerate(findings.evidence, 1)}
    stored = [
        Source(label, headline(summary), found.passage, found.details)
        for (label, summary), found in zip(summaries.items(), findings.evidence, strict=True)
    ]
    # A model may see the use of a line that shares no word with the question.
    given = [Source(f"C{number}", _GIVEN, line) for number, line in enumerate(close + other * uses_model, 1)]
    budget = _budget(workspace, max_tokens, PLANS[kind].tokens * (2 if given else 1), uses_model)
    kept_given = within(given, max(budget // 2, budget - sum(source.tokens() for source in stored)))
    kept = within(stored, budget - sum(source.tokens() for source in kept_given))
    if (stored or given) and not kept and not kept_given:
        raise KinError(f"No passage fits in {budget} tokens.", "Raise max_tokens, or 'llm.tier2_max_tokens'.")
    result: Answer = {
        "question": question,
        "question_type": kind,
        "as_of": day,
        "grounding": findings.grounding,
        "known": bool(kept or close),
        "answer": "",
        "citations": [],
        "dropped_citations": [],
        "model": "",
        "cost": 0,
        "fallback": "",
        "sources": [
            {**summaries[it.label], "label": it.label, "passage": it.passage, "details": list(it.details)}
            for it in kept
        ],
        "context_items": [{"label": it.label, "text": it.passage} for it in kept_given],
        "incomplete": (findings.has_more and kind == "exploration") or len(kept + kept_given) < len(stored + given),
    }
    if uses_model and (kept or kept_given):
        try:
            _draft(workspace, result, kept + kept_given, selection)
        except KinError as error:
            result["fallback"] = str(error)
            workspace.notify(f"No model answered. {error}")
    elif answer and not uses_model:
        result["fallback"] = "No model is turned on: 'llm.enabled' is false."
        if not workspace.is_brief:  # At a terminal nobody asked for one, and it would be the same news each time.
            workspace.notify(result["fallback"])
    return result


def _budget(workspace: Workspace, asked: int, usual: int, uses_model: bool) -> int:
    if not uses_model:
        return asked or usual
    most: int = workspace.config["llm.tier2_max_tokens"] - tokens_in(second_tier([]))
    return max(0, min(asked or usual, most))


def _lines_of(file: str) -> list[str]:
    if not file:
        return []
    try:
        with open(os.path.expanduser(file), "rb") as opened:
            text = decode(opened.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}.", "Check --context-file.") from None
    except KinError as error:
        raise UsageError(f"{file}: {error.cause}", "Check --context-file.") from None
    return [line.strip() for line in text.removeprefix(BOM).splitlines() if line.strip()]


def _draft(workspace: Workspace, result: Answer, sources: list[Source], selection: Selection) -> None:
    from kindex.answering.codebook import codebook
    from kindex.models.client import complete
    from kindex.models.service import Purpose

    book, tokens = codebook(workspace, selection), workspace.config["llm.max_output_tokens"]
    prompt = prompt_for(result["question"], result["question_type"], result["as_of"], book, sources, tokens)
    reply = complete(workspace, prompt, Purpose("ask"))
    labels = {it["id"]: it["label"] for it in result["sources"]} | {it.label: it.label for it in sources}
    draft = checked(reply.text, labels)
    result["model"], result["cost"], result["known"] = reply.model, reply.cost, bool(draft.text)
    result["answer"], result["citations"], result["dropped_citations"] = draft
    if draft.invented:
        workspace.notify(f"Dropped citations of sources that the model was not given: {', '.join(draft.invented)}.")
    if draft.text and not draft.cited:
        workspace.notify("The answer cites no source. Check it against the passages.")
    if reply.is_cut_short:
        workspace.notify("The answer was cut short. 'llm.max_output_tokens' sets its length.")
