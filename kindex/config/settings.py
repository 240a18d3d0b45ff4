"""Every setting with its default, and which of them a repository may choose."""

from typing import Any, get_args

from vault.errors import KinError, nearest
from vault.names import split_commas
from vault.node import Value
from vault.schema import AUDIENCES, NODE_TYPES, EditClass

# What a language model and an embedding service both have. A negative price is one that nobody stated.
_SERVICE = {
    "base_url": "", "api_key_env": "", "allow_cloud": False, "timeout_seconds": 120.0, "max_retries": 3,
    "input_price": -1.0,
}  # fmt: skip

# A default's type is the setting's type. An empty mapping takes keys of the user's choosing.
DEFAULTS: dict[str, Any] = {
    "data_dir": "~/.kindex", "vault": "", "user": "", "agent_id": "", "project_dirs": [],
    "profiles": {}, "default_profile": "", "edit_policy": {}, "secret_mask": {},
    "format": 0, "name": "", "description": "", "audience": "team", "domains": [], "inherits": [], "profile": "",
    "voice": {}, "standards": {}, "values": {},
    "work_policy": {
        "require_active_tag": False,
        "linear": {"enabled": False, "require_issue": False, "team": ""},
        "git": {
            "block_commit_without_tag": False, "block_commit_without_linear": False,
            "block_push_without_tag": False, "block_push_without_linear": False,
        },
    },
    "claude_dir": "~/.claude", "codex_dir": "~/.codex", "gemini_dir": "~/.gemini", "cursor_dir": "~/.cursor",
    "opencode_dir": "~/.config/opencode", "muse_dir": "~/.config/muse",
    "agents": {"clients": {}, "instances": {}},
    "defaults": {"hops": 2, "min_weight": 0.1, "mode": "bfs"},
    "ranking": {
        "rrf_k": 30, "fts_weight": 0.4, "vector_weight": 0.3, "graph_weight": 0.15, "node_weight": 0.1,
        "recency_weight": 0.05, "pheromone_weight": 0.0, "coactivation_weight": 0.0, "hop_decay": 0.5,
        "graph_beam": 200, "reranker": "",
    },
    "grounding": {
        "enabled": True, "enforce": False, "floor_percentile": 95.0, "weak_margin": 1.15,
        "recalibrate_coverage_delta": 0.25,
    },
    "llm": {
        "enabled": False, "provider": "anthropic", "model": "claude-haiku-4-5-20251001", **_SERVICE,
        "output_price": -1.0, "cache_control": True, "codebook_min_weight": 0.5, "tier2_max_tokens": 4000,
        "max_output_tokens": 2000,
    },
    "embedding": {
        "provider": "local", "model": "", **_SERVICE, "dimensions": 0, "strategy": "", "chunk_chars": 6000,
        "chunk_overlap_chars": 600, "max_group_chunks": 20, "reindex_max_jobs": 200, "reindex_max_queue": 100000,
        "drain_time_budget": 120.0,
    },
    "budget": {"daily": 0.5, "weekly": 2.0, "monthly": 5.0},
    "capture": {"candidate_ttl_days": 7, "engine": "deterministic"},
    "collab": {"enabled": True, "display": "full", "prompt_cooldown_minutes": 10},
    "code_ingest": {"unity": False, "include_extensions": {}, "exclude": []},
    "github": {"base_url": ""}, "linear": {"base_url": ""},
    "attention": {
        "enabled": False, "tick_interval": 3, "max_candidates": 6, "min_confidence": 0.65, "display": "minimal",
        "cooldown_seconds": 1800, "max_check_cost": 0.01, "max_conversation_cost": 0.25, "max_context_chars": 1800,
    },
    "hooks": {
        "prime_tokens": 1500, "hints": True, "hold_calls": True, "deadline_ms": 0, "capture_reminders": False,
        "log_checkpoints": False,
    },
    "reminders": {
        "enabled": True, "remind_kindex_usage": True, "check_interval": 300, "adaptive_scheduling": True,
        "min_interval": 300, "default_channels": ["system"], "snooze_duration": 900, "auto_snooze_timeout": 300,
        "auto_snooze_max": 86400, "idle_suppress_after": 600, "action_enabled": True, "max_action_overdue": 86400,
        "stop_guard_enabled": False, "stop_guard_window": 7200, "dream_on_stop_enabled": True,
        "dream_min_interval": 3600, "dream_max_new_suggestions": 100, "dream_max_domain_link_suggestions": 50,
        "channels": {},
    },
    "sim": {}, "ask": {}, "conversations": {},
}  # fmt: skip

# A cloned repository is untrusted: it never chooses a command, an endpoint, a key's name or a data path.
_OPEN_TO_PROJECTS = (
    "format", "name", "description", "audience", "domains", "inherits", "profile", "voice", "standards", "values",
    "work_policy", "edit_policy", "defaults", "ranking", "grounding", "capture", "collab", "code_ingest",
    "reminders.remind_kindex_usage",
)  # fmt: skip
# Nor a model to download and run, or to send text to.
_CLOSED_TO_PROJECTS = ("ranking.reranker", "capture.engine")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class UnknownSetting(KinError):
    def __init__(self, key: str, nearest: str) -> None:
        hint = f"Did you mean '{nearest}'?" if nearest else "`kin config show` lists them all."
        super().__init__(f"There is no setting '{key}'.", hint)
        self.nearest = nearest


def project_may_set(key: str) -> bool:
    def is_under(sections: tuple[str, ...]) -> bool:
        return any(key == section or key.startswith(section + ".") for section in sections)

    return is_under(_OPEN_TO_PROJECTS) and not is_under(_CLOSED_TO_PROJECTS)


def default_of(key: str) -> Any:
    """The default that gives `key` its type, or None where any value will do. Raises for an unknown key."""
    parts = key.split(".")
    if parts[0] == "profiles" and len(parts) > 2:
        return _descend({"data_dir": "", "vault": "", "roots": []}, parts, 2)
    if parts[0] == "edit_policy" and len(parts) > 1:
        return _descend(dict.fromkeys(NODE_TYPES, ""), parts, 1)
    if parts[0] == "profiles" and len(parts) == 2:
        return {"data_dir": ""}
    return _descend(DEFAULTS, parts, 0)


def _descend(section: Any, parts: list[str], depth: int) -> Any:
    for part in parts[depth:]:
        if section == {}:
            return None
        if not isinstance(section, dict) or part not in section:
            key, known = ".".join(parts), _keys(section, "".join(f"{above}." for above in parts[:depth]))
            elsewhere = [other for other in _keys(DEFAULTS) if other.endswith(f".{parts[-1]}")]
            raise UnknownSetting(key, nearest(key, known) or next(iter(elsewhere), ""))
        section, depth = section[part], depth + 1
    return section


def _keys(section: Any, prefix: str = "") -> list[str]:
    if not isinstance(section, dict):
        return []
    return [key for name, inner in section.items() for key in (prefix + name, *_keys(inner, f"{prefix}{name}."))]


def typed(key: str, value: Value) -> Any:
    """A setting's value, as typed in a file or on the command line, in the setting's own type."""
    default = default_of(key)
    if default is None or (default == {} and key not in ("profiles", "edit_policy")):
        return value
    if isinstance(default, list):
        items = split_commas(value) if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return [str(item) for item in items]
        raise KinError(f"'{key}' must be a list of texts.")
    if isinstance(default, dict):
        raise KinError(f"'{key}' is a section.", f"Set one of its keys, as '{key}.KEY'.")
    if not isinstance(value, str):
        raise KinError(f"'{key}' must be a single value.")
    choices = AUDIENCES if key == "audience" else get_args(EditClass) if key.startswith("edit_policy.") else ()
    if choices and value.lower() not in choices:
        raise KinError(f"'{key}' cannot be '{value}'.", f"Use one of: {', '.join(choices)}.")
    try:
        if isinstance(default, bool):
            return _BOOLEANS[value.lower()]
        return value.lower() if choices else type(default)(value)
    except KeyError, ValueError:
        kind = {bool: "true or false", int: "a whole number", float: "a number"}[type(default)]
        raise KinError(f"'{key}' must be {kind}, not '{value}'.") from None
