"""Every operation's names, and where it lives. A command imports only its own."""

import importlib
from typing import Any, NamedTuple

from kindex.hosts.commands import PART_COMMANDS
from kindex.operations.declaration import Operation


class Entry(NamedTuple):
    command: str
    place: str  # `module.function`, in this package.
    section: str
    # None keeps it from agents: it changes config or downloads, only git has a use for it, or another tool covers it.
    tool: str | None

    def load(self) -> Operation[..., Any]:
        module, name = self.place.split(".")
        loaded: Operation[..., Any] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        return loaded


_EVERYDAY, _CHANGE, _LOOK, _SET_UP = "Everyday", "Change nodes", "Look around", "Set up and check"
_GIT, _POLICY = "History and merging", "Work policy"
_GRAPH, _VECTORS = "The graph as a whole", "Search by meaning"
_TRUST, _AGENTS = "Trust and facts", "Agents and their hooks"
_TASKS = "Tasks and watches"
_TOGETHER = "Working together"
_IN_AND_OUT, _CAPTURE = "Bring in and take out", "Capture and review"
# `kin --help` leaves these to `kin setup --help`.
UNLISTED = "Set up one part of one host"

ENTRIES = (
    Entry("init", "init.init", _EVERYDAY, None),
    Entry("add", "add.add", _EVERYDAY, "add"),
    Entry("search", "search.search", _EVERYDAY, "search"),
    Entry("context", "context.context", _EVERYDAY, "context"),
    Entry("ask", "ask.ask", _EVERYDAY, "ask"),
    Entry("show", "show.show", _EVERYDAY, "show"),
    Entry("list", "listing.list_nodes", _EVERYDAY, "list_nodes"),
    Entry("edit", "edit.edit", _EVERYDAY, "edit"),
    Entry("supersede", "supersede.supersede", _EVERYDAY, "supersede"),
    Entry("link", "linking.link", _EVERYDAY, "link"),
    Entry("status", "status.status", _EVERYDAY, "status"),
    Entry("task add", "task_changes.task_add", _TASKS, "task_add"),
    Entry("task list", "task_lists.task_list", _TASKS, "task_list"),
    Entry("task ready", "task_lists.task_ready", _TASKS, "task_ready"),
    Entry("task nearby", "task_lists.task_nearby", _TASKS, "task_nearby"),
    Entry("task show", "task_lists.task_show", _TASKS, "task_get"),
    Entry("task update", "task_changes.task_update", _TASKS, "task_update"),
    Entry("task done", "task_changes.task_done", _TASKS, "task_done"),
    Entry("task cancel", "task_changes.task_cancel", _TASKS, "task_cancel"),
    Entry("task claim", "task_claims.task_claim", _TASKS, "task_claim"),
    Entry("task release", "task_claims.task_release", _TASKS, "task_release"),
    Entry("task cleanup", "task_claims.task_cleanup", _TASKS, None),
    Entry("watches add", "watches.watch_add", _TASKS, "watch_add"),
    Entry("watches list", "watches.watch_list", _TASKS, "watch_list"),
    Entry("watches resolve", "watches.watch_resolve", _TASKS, "watch_resolve"),
    Entry("unlink", "linking.unlink", _CHANGE, "unlink"),
    Entry("alias", "attributes.alias", _CHANGE, "alias"),
    Entry("register", "attributes.register", _CHANGE, "register"),
    Entry("set-state", "attributes.set_state", _CHANGE, "set_state"),
    Entry("set-audience", "audience.set_audience", _CHANGE, "set_audience"),
    Entry("mv", "moving.mv", _CHANGE, "mv"),
    Entry("rm", "moving.rm", _CHANGE, "rm"),
    Entry("sync-links", "moving.sync_links", _CHANGE, "sync_links"),
    Entry("lock", "locking.lock", _CHANGE, "lock_acquire"),
    Entry("unlock", "locking.unlock", _CHANGE, "lock_release"),
    Entry("recent", "listing.recent", _LOOK, "recent"),
    Entry("orphans", "listing.orphans", _LOOK, "orphans"),
    Entry("whoami", "settings.whoami", _LOOK, "whoami"),
    Entry("budget", "budget.budget", _LOOK, "budget"),
    Entry("embed run", "embed.embed_run", _VECTORS, None),
    Entry("embed status", "embed.embed_status", _VECTORS, "embed_status"),
    Entry("embed plan", "embed_scoped.embed_plan", _VECTORS, "embed_plan"),
    Entry("embed enqueue", "embed_scoped.embed_enqueue", _VECTORS, "embed_enqueue"),
    Entry("embed reindex", "embed_scoped.embed_reindex", _VECTORS, None),
    Entry("embed drain", "embed.embed_drain", _VECTORS, "embed_drain"),
    Entry("embed calibrate", "embed.embed_calibrate", _VECTORS, "embed_calibrate"),
    Entry("embed clear", "embed.embed_clear", _VECTORS, None),
    Entry("graph stats", "graph_shape.graph_stats", _GRAPH, "graph_stats"),
    Entry("graph centrality", "graph_ranking.graph_centrality", _GRAPH, "graph_centrality"),
    Entry("graph communities", "graph_shape.graph_communities", _GRAPH, "graph_communities"),
    Entry("graph bridges", "graph_ranking.graph_bridges", _GRAPH, "graph_bridges"),
    Entry("graph trailheads", "graph_ranking.graph_trailheads", _GRAPH, "graph_trailheads"),
    Entry("graph export", "graph_export.graph_export", _GRAPH, "graph_export"),
    Entry("suggest", "suggest.suggest", _GRAPH, "suggest"),
    Entry("tunnels", "tunnels.tunnels", _GRAPH, "tunnels"),
    Entry("skills", "skills.skills", _GRAPH, "skills"),
    Entry("trail", "trail.trail", _GIT, "trail"),
    Entry("blame", "blame.blame", _GIT, "blame"),
    Entry("log", "changelog.log", _GIT, "log"),
    Entry("changelog", "changelog.changelog", _GIT, "changelog"),
    Entry("diff", "diff.diff", _GIT, "diff"),
    Entry("why", "why.why", _GIT, "why"),
    Entry("restore", "restore.restore", _GIT, "restore"),
    Entry("resolve", "resolve.resolve", _GIT, "resolve"),
    Entry("index", "index.index", _GIT, "index"),
    Entry("verify", "verification.verify", _TRUST, "verify"),
    Entry("invalidate", "verification.invalidate", _TRUST, "invalidate"),
    Entry("stale", "stale.stale", _TRUST, "stale_check"),
    Entry("fact add", "fact_changes.fact_add", _TRUST, "fact_add"),
    Entry("fact query", "facts.fact_query", _TRUST, "fact_query"),
    Entry("fact timeline", "facts.fact_timeline", _TRUST, "fact_timeline"),
    Entry("fact invalidate", "fact_changes.fact_invalidate", _TRUST, "fact_invalidate"),
    Entry("policy show", "policy.policy_show", _POLICY, "policy_show"),
    Entry("policy check", "policy.policy_check", _POLICY, "policy_check"),
    Entry("git-hook install", "hook_setup.hook_install", _POLICY, None),
    Entry("git-hook uninstall", "hook_setup.hook_uninstall", _POLICY, None),
    Entry("git-hook status", "hook_setup.hook_status", _POLICY, None),
    Entry("git-hook run", "hook_run.hook_run", _POLICY, None),
    Entry("tag start", "tags.tag_start", _POLICY, "tag_start"),
    Entry("tag update", "tags.tag_update", _POLICY, "tag_update"),
    Entry("tag segment", "tags.tag_segment", _POLICY, None),
    Entry("tag pause", "tags.tag_pause", _POLICY, None),
    Entry("tag resume", "tags.tag_resume", _POLICY, "tag_resume"),
    Entry("tag end", "tags.tag_end", _POLICY, None),
    Entry("tag list", "tags.tag_list", _POLICY, "tag_list"),
    Entry("tag show", "tags.tag_show", _POLICY, "tag_show"),
    Entry("check", "check.check", _AGENTS, "check"),
    Entry("prime", "prime.prime", _AGENTS, None),
    Entry("prompt-check", "hooks.prompt_check", _AGENTS, None),
    Entry("attention-hook", "hooks.attention_hook", _AGENTS, None),
    Entry("compact-hook", "hooks.compact_hook", _AGENTS, None),
    Entry("stop-guard", "hooks.stop_guard", _AGENTS, None),
    Entry("attention status", "attention.attention_status", _AGENTS, None),
    Entry("attention on", "attention.attention_on", _AGENTS, None),
    Entry("attention off", "attention.attention_off", _AGENTS, None),
    Entry("attention inherit", "attention.attention_inherit", _AGENTS, None),
    Entry("attention check", "attention.attention_check", _AGENTS, None),
    Entry("attention drain", "attention.attention_drain", _AGENTS, None),
    Entry("attention budget", "attention.attention_budget", _AGENTS, None),
    Entry("attention estimate", "attention.attention_estimate", _AGENTS, None),
    Entry("attention reinforce", "attention.attention_reinforce", _AGENTS, None),
    Entry("agent-config show", "agent_config.agent_config_show", _AGENTS, None),
    Entry("agent-config set", "agent_config.agent_config_set", _AGENTS, None),
    Entry("coord start", "coord.coord_start", _TOGETHER, "coord_start"),
    Entry("coord join", "coord.coord_join", _TOGETHER, "coord_join"),
    Entry("coord post", "coord_messages.coord_post", _TOGETHER, "coord_post"),
    Entry("coord read", "coord_messages.coord_read", _TOGETHER, "coord_read"),
    Entry("coord attach", "coord.coord_attach", _TOGETHER, "coord_attach"),
    Entry("coord inject", "coord_messages.coord_inject", _TOGETHER, "coord_inject"),
    Entry("coord list", "coord.coord_list", _TOGETHER, "coord_list"),
    Entry("coord end", "coord.coord_end", _TOGETHER, "coord_end"),
    Entry("coord cleanup", "coord.coord_cleanup", _TOGETHER, None),
    Entry("mode activate", "modes.mode_activate", _TOGETHER, "mode_activate"),
    Entry("mode list", "modes.mode_list", _TOGETHER, "mode_list"),
    Entry("mode show", "modes.mode_show", _TOGETHER, "mode_show"),
    Entry("mode create", "modes.mode_create", _TOGETHER, "mode_create"),
    Entry("mode export", "modes.mode_export", _TOGETHER, "mode_export"),
    Entry("mode import", "modes.mode_import", _TOGETHER, "mode_import"),
    Entry("mode seed", "modes.mode_seed", _TOGETHER, "mode_seed"),
    Entry("import", "importing.import_file", _IN_AND_OUT, None),
    Entry("migrate", "importing.migrate", _IN_AND_OUT, None),
    Entry("export graph", "export.export_graph", _IN_AND_OUT, None),
    Entry("export code-map", "code_map.export_code_map", _IN_AND_OUT, None),
    Entry("ingest", "ingest.ingest", _IN_AND_OUT, "ingest"),
    Entry("clip", "clip.clip", _IN_AND_OUT, "clip"),
    Entry("watch", "session_watch.watch", _IN_AND_OUT, None),
    Entry("analytics", "analytics.analytics", _IN_AND_OUT, None),
    Entry("learn", "learn.learn", _CAPTURE, "learn"),
    Entry("harvest", "harvest.harvest", _CAPTURE, None),
    Entry("review", "review.review", _CAPTURE, None),
    Entry("candidate create", "candidate_create.candidate_create", _CAPTURE, "candidate_create"),
    Entry("candidate list", "candidates.candidate_list", _CAPTURE, "candidate_list"),
    Entry("candidate show", "candidates.candidate_show", _CAPTURE, "candidate_show"),
    Entry("candidate accept", "candidate_accept.candidate_accept", _CAPTURE, "candidate_accept"),
    Entry("candidate reject", "candidates.candidate_reject", _CAPTURE, "candidate_reject"),
    Entry("candidate prune", "candidates.candidate_prune", _CAPTURE, "candidate_prune"),
    Entry("candidate erase", "candidates.candidate_erase", _CAPTURE, "candidate_erase"),
    Entry("extract engines", "extract.extract_engines", _CAPTURE, None),
    Entry("extract eval", "extract.extract_eval", _CAPTURE, None),
    Entry("capture fix", "capture_by_hand.capture_fix", _CAPTURE, "capture_fix"),
    Entry("capture debrief", "capture_by_hand.capture_debrief", _CAPTURE, "capture_session"),
    Entry("capture reminders", "capture_reminders.capture_reminders", _CAPTURE, None),
    Entry("capture follow-through", "capture_reminders.capture_follow_through", _CAPTURE, None),
    Entry("classify", "classify.classify", _CAPTURE, "classify"),
    Entry("promote", "promote.promote", _CAPTURE, "promote"),
    Entry("setup", "setup.setup", _SET_UP, None),
    Entry("lint", "lint.lint", _SET_UP, "lint"),
    Entry("doctor", "doctor.doctor", _SET_UP, "doctor"),
    Entry("config show", "settings.config_show", _SET_UP, None),
    Entry("config get", "settings.config_get", _SET_UP, None),
    Entry("config set", "settings.config_set", _SET_UP, None),
    Entry("profile list", "profiles.profile_list", _SET_UP, None),
    Entry("profile which", "profiles.profile_which", _SET_UP, None),
    Entry("profile create", "profiles.profile_create", _SET_UP, None),
    Entry("trust", "profiles.trust_project", _SET_UP, None),
    Entry("setup-merge", "merging.setup_merge", _SET_UP, None),
    Entry("merge-kin", "merging.merge_kin", _SET_UP, None),
    *(Entry(name, f"setup_parts.{name.replace('-', '_')}", UNLISTED, None) for name in PART_COMMANDS),
)
BY_COMMAND = {entry.command: entry for entry in ENTRIES}
BY_TOOL = {entry.tool: entry for entry in ENTRIES if entry.tool}
# What an agent is listed by default. It finds and calls the others through three more.
EVERYDAY_TOOLS = (
    "tag_start", "tag_resume", "tag_update", "search", "context", "ask", "show", "check", "add", "edit", "supersede",
    "link", "task_add", "task_list", "task_claim", "task_release", "task_done", "watch_add", "coord_read", "coord_post",
)  # fmt: skip

# Commands that hosts run: the format that each answers in unless told, when it is run, and its deadline in ms.
HOOKS = {
    "prime": ("claude", "start", 8000),
    "prompt-check": ("plain", "prompt", 1000),
    "attention-hook": ("claude", "before tool", 3500),
    "compact-hook": ("plain", "compact", 3500),
    "stop-guard": ("plain", "stop", 3500),
}

# Commands that have actions: their help, and the action taken when none is named.
GROUPS = {
    "agent-config": ("Tune the hooks for one client or conversation.", "show"),
    "attention": ("Have an agent's prompts checked against the rules.", "status"),
    "candidate": ("Review what was captured, before it becomes a node.", "list"),
    "capture": ("Record a fix or a debrief, and have agents reminded to.", "reminders"),
    "config": ("Show or change settings.", "show"),
    "coord": ("Talk with the other agents in this repository.", "list"),
    "embed": ("Search by meaning too, with vectors.", "run"),
    "export": ("Write the graph, or a map of the code, for other programs.", "graph"),
    "extract": ("List or score the engines that find candidates.", "engines"),
    "fact": ("Record what holds of something, and ask what held when.", "query"),
    "git-hook": ("Install the git hooks that enforce the policy.", "status"),
    "graph": ("Measure the graph, or draw it.", "stats"),
    "mode": ("Set how an agent goes about a session.", "list"),
    "policy": ("Show the work policy, or check work against it.", "show"),
    "profile": ("Keep separate sets of private knowledge.", "list"),
    "tag": ("Name the work at hand.", "list"),
    "task": ("Keep work that outlasts a session, and share it out.", "list"),
    "watches": ("Keep an eye on standing risks.", "list"),
}
