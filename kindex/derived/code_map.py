"""The code map, in the form that kindex 0.49 wrote. Nothing in it depends on the checkout or the time."""

import re
from collections import Counter
from typing import Any

from git_hooks.leaks import find_leak
from kindex.code.outline import Outline
from kindex.derived.code_cache import CodeCache
from kindex.derived.code_nodes import code_id
from kindex.derived.code_update import EDGES, stored_outline
from vault.git import git_text

Json = dict[str, Any]

# The first of these that a word of the path names.
_LAYERS = {
    "test": "test tests testing spec specs conftest",
    "ui": "ui view views component components page pages template templates frontend widget widgets",
    "api": "api route routes router handler handlers controller controllers endpoint endpoints cli server",
    "data": "data db database store storage repository repositories schema schemas migration migrations cache",
    "service": "service services worker workers job jobs client clients",
    "domain": "domain model models entity entities",
}
_TOUR = ("api", "service", "domain", "core", "data", "ui", "test")
_TIERS = {"tree-sitter": "C", "ctags": "A", "cscope": "B"}


def code_map(cache: CodeCache, name: str) -> Json:
    """A method counts as part of its class."""
    [way] = cache.wanted.folders
    languages = dict(cache.rows("SELECT path, language FROM sources"))
    nodes: list[Json] = []
    stands_for: dict[str, str] = {}
    for path, language in languages.items():
        nodes += _nodes(path, language, stored_outline(cache, path) or Outline(), stands_for)
    kinds = {why: kind for kind, (_, why, _) in EDGES.items()}
    edges = {
        (stands_for[source], stands_for[target], kinds[why], weight)
        for source, target, why, weight in cache.rows(
            "SELECT id, target, why, edges.weight FROM edges JOIN nodes ON node = number"
        )
        if source in stands_for and stands_for.get(target, stands_for[source]) != stands_for[source]
    }
    layers: dict[str, list[str]] = {}
    for node in nodes:
        layers.setdefault(_layer(node["filePath"]), []).append(node["id"])
    commit, _, at = _last_commit(cache.store.root, way).partition(" ")
    return {
        "version": "1.0.0",
        "project": {
            "name": name,
            "description": f"The code of {name or 'this project'}.",
            "languages": sorted(set(languages.values())),
            "frameworks": [],
            "analyzedAt": at.replace("Z", "+00:00"),
            "gitCommitHash": commit,
        },
        "nodes": nodes,
        "edges": [
            {"source": source, "target": target, "type": kind, "direction": "outbound", "weight": weight}
            for source, target, kind, weight in edges
        ],
        "layers": [
            {"id": it, "name": it.title(), "description": f"The {it} layer, judged by paths.", "nodeIds": ids}
            for it, ids in layers.items()
        ],
        "tour": [
            {"order": order, "title": it.title(), "description": f"{len(layers[it])} node(s).", "nodeIds": layers[it]}
            for order, it in enumerate(_TOUR, 1)
            if it in layers
        ],
    }


def _last_commit(root: str, way: str) -> str:
    """Its hash and time. Not HEAD, or committing the map would outdate it."""
    paths = (f":(literal){way or '.'}", ":(exclude,glob)**/.kin/**", ":(exclude,glob)**/code-map.json")
    return git_text(root, "--no-literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%H %cI", "--", *paths)


def _nodes(path: str, language: str, outline: Outline, stands_for: dict[str, str]) -> list[Json]:
    def node(symbol: str, kind: str, summary: str, parts: int) -> Json:
        tier = _TIERS.get(outline.read_by.partition(" ")[0], "")
        return {
            "id": code_id(path, symbol),
            "type": kind,
            "name": symbol or path,
            "filePath": path,
            "summary": "" if find_leak(summary) else summary,
            "tags": ["code", language.lower().replace(" ", "-")],
            "complexity": min(5, max(1, parts.bit_length())),
            "languageNotes": {
                "language": language,
                "kindexType": "concept" if symbol else "artifact",
                "toolTier": tier,
            },
        }

    own = {symbol.name for symbol in outline.symbols}
    outermost = {"": ""}
    for symbol in sorted(own, key=len):
        outer = symbol.rpartition(".")[0]
        outermost[symbol] = outermost[outer] if outer in own else symbol
    stands_for |= {code_id(path, inner): code_id(path, outer) for inner, outer in outermost.items()}
    sizes = Counter(outermost.values())
    return [node("", "file", outline.about, len(sizes) - 1)] + [
        node(it.name, "class" if it.is_class else "function", f"{it.signature} {it.about}".strip(), sizes[it.name])
        for it in outline.symbols
        if it.name in sizes
    ]


def _layer(path: str) -> str:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path)}
    return next((layer for layer, signs in _LAYERS.items() if not words.isdisjoint(signs.split())), "core")
