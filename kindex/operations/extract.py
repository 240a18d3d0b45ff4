"""kin extract engines and eval."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from kindex.capture import evaluation
from kindex.capture.engines import BUILT_IN, DEFAULT, added_engines, load
from kindex.capture.evaluation import BASELINE
from kindex.operations.common import Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.errors import KinError


class EngineState(TypedDict):
    engine: str
    available: bool
    default: bool
    detail: str


class Scored(TypedDict):
    engine: str
    proposals: int
    grounding_precision: float
    title_recall: float
    passes: bool
    why_not: str


class Evaluated(TypedDict):
    # passed or failed.
    status: str
    sample: int
    engines: list[Scored]


def _render_engines(engines: list[EngineState], _: ShowPath) -> str:
    return "\n".join(
        f"{it['engine']:<15}{'default' if it['default'] else 'ready' if it['available'] else 'off':<9}{it['detail']}"
        for it in engines
    )


@operation(_render_engines)
def extract_engines(workspace: Workspace) -> list[EngineState]:
    """List the engines that `kin learn` can use."""
    config = workspace.config
    states = {name: (True, detail) for name, detail in BUILT_IN.items()}
    is_on = config["llm.enabled"]
    states["llm"] = is_on, f"{BUILT_IN['llm']} " + (f"It is {config['llm.model']}." if is_on else "Needs llm.enabled.")
    for name, point in sorted(added_engines().items()):
        try:
            states[name] = True, (load(name).__doc__ or point.value).strip().partition("\n")[0]
        except KinError as error:
            states[name] = False, error.cause
    return [
        {"engine": name, "available": is_ready, "default": name == config["capture.engine"], "detail": detail}
        for name, (is_ready, detail) in states.items()
    ]


def _render_scores(result: Evaluated, _: ShowPath) -> str:
    lines = [f"On {counted(result['sample'], 'node')}:", f"{'':<15}proposals  grounding  title recall"]
    for it in result["engines"]:
        verdict = f"FAILS: {it['why_not']}" if it["why_not"] else "baseline" if it["engine"] == BASELINE else "passes"
        figures = f"{it['proposals']:>9,}{it['grounding_precision']:>11.3f}{it['title_recall']:>14.3f}"
        lines.append(f"{it['engine']:<15}{figures}  {verdict}")
    return "\n".join(lines)


@operation(_render_scores, failed=lambda result: result["status"] == "failed", calls_out=True)
def extract_eval(
    workspace: Workspace,
    *,
    engines: Annotated[Sequence[str], Param("Which to score. llm is sent each node's text.")] = (BASELINE, DEFAULT),
    limit: Limit = 200,
) -> Evaluated:
    """Score engines on your own nodes, and exit with 1 if one fails.

    An engine reads each node's text without its title. It passes if nine in ten of its proposals keep to the text,
    and they match more titles than those of the keyword engine do.
    """
    names = list(dict.fromkeys([BASELINE, *engines]))
    for name in names:
        load(name)
    if not (nodes := evaluation.samples(workspace, limit)):
        raise KinError("There is no node with a text to score on.", "Add some, or point kin at your vault.")
    scores = {name: evaluation.score(workspace, name, nodes) for name in names}
    faults = {name: it.fault(None if name == BASELINE else scores[BASELINE]) for name, it in scores.items()}
    return {
        "status": "failed" if any(faults.values()) else "passed",
        "sample": len(nodes),
        "engines": [
            {
                "engine": name,
                "proposals": it.proposals,
                "grounding_precision": round(it.grounding, 3),
                "title_recall": round(it.recall, 3),
                "passes": not faults[name],
                "why_not": faults[name],
            }
            for name, it in scores.items()
        ],
    }
