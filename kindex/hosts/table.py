"""All that differs between hosts."""

from typing import Literal, NamedTuple

SERVER_NAME = "kindex"


class Hook(NamedTuple):
    event: str
    command: str
    # The tools that it is for.
    matcher: str = ""
    # What the host is told if kin is gone or broken.
    fallback: str = "{}"

    @property
    def seconds(self) -> int:
        """A little past the command's own deadline."""
        return 10 if self.command == "prime" else 5


class Files(NamedTuple):
    """Relative to the host's folder or, in a project, to its top.

    Of several, the last is made if none exists. A new file of instructions could switch off the user's own.
    """

    server: tuple[str, ...]
    hooks: str
    instructions: tuple[str, ...]
    skills: str
    # Kept up to date if they have our entry, but never given one.
    older_servers: tuple[str, ...] = ()


class Host(NamedTuple):
    name: str
    title: str
    programs: tuple[str, ...]
    # Our setting for its folder, and its own variables that move it, each with what is appended.
    setting: str
    variables: tuple[tuple[str, str], ...]
    user: Files
    project: Files
    hooks: tuple[Hook, ...]
    # Added while the user has checkpoints on, where none of `hooks` runs after a command.
    checkpoint_hook: Hook | None = None
    # What shows that it is installed, in a folder that two hosts share.
    signs: tuple[str, ...] = ()
    # Where servers are listed. We write under the first.
    server_keys: tuple[tuple[str, ...], ...] = (("mcpServers",),)
    # `local` is OpenCode's, whose command is one list with the arguments.
    server_type: Literal["", "stdio", "local"] = ""
    project_arguments: tuple[str, ...] = ()
    # How an entry asks for a variable that the host would withhold from the server.
    forwards_by: Literal["", "env_vars", "env"] = ""
    # Which handlers stand in a group, with a matcher. A `plugin` is a program in place of a list.
    hook_layout: Literal["groups", "tool groups", "flat", "plugin"] = "groups"
    hooks_key: str = "hooks"
    hooks_version: int = 0
    ticks_per_second: int = 1
    # The parts whose file it ignores if that has a comment or a trailing comma.
    strict: tuple[str, ...] = ()
    # Its setting that switches all hooks off: the part in whose file it is, its keys, and that value.
    hooks_switch: tuple[Literal["server", "hooks"], tuple[str, ...], bool] | None = None
    # What the user has yet to do once a part has changed.
    next_steps: tuple[tuple[str, str], ...] = ()


def _usual_hooks(tools: str, *starts: str) -> tuple[Hook, ...]:
    return (
        *(Hook(event, "prime") for event in ("SessionStart", *starts)),
        Hook("UserPromptSubmit", "prompt-check"),
        Hook("PreToolUse", "attention-hook", tools),
        Hook("PreCompact", "compact-hook"),
        Hook("Stop", "stop-guard"),
    )


_GEMINI_TOOLS = "^(run_shell_command|write_file|replace)$"
_ANTIGRAVITY_TOOLS = "run_command|write_to_file|replace_file_content|multi_replace_file_content"
_CURSOR_TOOLS = "Shell|Write|Edit|StrReplace|Delete"
# `{home}` is `~`, unless the host's variable moves that. `{beside}` is the host's folder once moved, else `~`.
_SHARED_SKILLS = "{home}/.agents/skills"

HOSTS = (
    Host(
        "claude", "Claude Code", ("claude",), "claude_dir", (("CLAUDE_CONFIG_DIR", ""),),
        Files(("{beside}/.claude.json",), "settings.json", ("CLAUDE.md",), "skills"),
        Files(
            (".mcp.json",), ".claude/settings.json", ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md"),
            ".claude/skills",
        ),
        _usual_hooks("Bash|Edit|MultiEdit|Write|NotebookEdit", "SubagentStart"),
        Hook("PostToolUse", "attention-hook", "Bash"),
        server_type="stdio", strict=("server", "hooks"), hooks_switch=("hooks", ("disableAllHooks",), True),
    ),
    Host(
        "codex", "Codex", ("codex",), "codex_dir", (("CODEX_HOME", ""),),
        Files(("config.toml",), "hooks.json", ("AGENTS.override.md", "AGENTS.md"), _SHARED_SKILLS),
        Files((".codex/config.toml",), ".codex/hooks.json", ("AGENTS.override.md", "AGENTS.md"), ".agents/skills"),
        _usual_hooks("^(Bash|apply_patch)$", "SubagentStart"),
        Hook("PostToolUse", "attention-hook", "^Bash$"),
        server_keys=(("mcp_servers",),), forwards_by="env_vars", strict=("hooks",),
        hooks_switch=("server", ("features", "hooks"), False),
        next_steps=(("hooks", "Codex skips a new or changed hook until you trust it: open /hooks there."),),
    ),
    Host(
        "gemini", "Gemini CLI", ("gemini",), "gemini_dir", (("GEMINI_CLI_HOME", ".gemini"),),
        Files(("settings.json",), "settings.json", ("GEMINI.md",), _SHARED_SKILLS),
        Files((".gemini/settings.json",), ".gemini/settings.json", ("GEMINI.md",), ".agents/skills"),
        (
            Hook("SessionStart", "prime"),
            Hook("BeforeAgent", "prompt-check"),
            Hook("BeforeTool", "attention-hook", _GEMINI_TOOLS),
            Hook("AfterTool", "attention-hook", _GEMINI_TOOLS),
            Hook("PreCompress", "compact-hook"),
            Hook("AfterAgent", "stop-guard"),
        ),
        signs=("settings.json", "tmp"), forwards_by="env", ticks_per_second=1000,
        hooks_switch=("hooks", ("hooksConfig", "enabled"), False),
        next_steps=(("server", "Gemini CLI starts servers only in folders that you have trusted there."),),
    ),
    Host(
        "antigravity", "Antigravity", ("agy", "antigravity"), "gemini_dir", (),
        Files(
            ("config/mcp_config.json",), "config/hooks.json", ("GEMINI.md",), "config/skills",
            ("antigravity-cli/mcp_config.json",),
        ),
        Files((".agents/mcp_config.json",), ".agents/hooks.json", ("GEMINI.md", "AGENTS.md"), ".agents/skills"),
        (
            Hook("SessionStart", "prime"),
            Hook("PreInvocation", "prompt-check"),
            # It refuses the call if it gets no decision. This one leaves the call to the user's own policy.
            Hook("PreToolUse", "attention-hook", _ANTIGRAVITY_TOOLS, '{"decision":"allow"}'),
            Hook("Stop", "stop-guard"),
        ),
        signs=("config", "antigravity", "antigravity-cli", "antigravity-ide"),
        hook_layout="tool groups", hooks_key=SERVER_NAME, strict=("hooks",),
    ),
    Host(
        "opencode", "OpenCode", ("opencode",), "opencode_dir",
        (("OPENCODE_CONFIG_DIR", ""), ("XDG_CONFIG_HOME", "opencode")),
        Files(
            ("opencode.jsonc", "opencode.json"), "plugins/kindex.js",
            ("AGENTS.md", "{home}/.claude/CLAUDE.md", "AGENTS.md"), _SHARED_SKILLS,
        ),
        Files(
            (".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"),
            ".opencode/plugins/kindex.js", ("AGENTS.md", "CLAUDE.md", "AGENTS.md"), ".agents/skills",
        ),
        _usual_hooks("^(bash|shell|edit|multiedit|write|patch|apply_patch)$"),
        Hook("PostToolUse", "attention-hook", "^(bash|shell)$"),
        server_keys=(("mcp",), ("mcp", "servers")), server_type="local", hook_layout="plugin",
    ),
    Host(
        "cursor", "Cursor", ("cursor", "cursor-agent"), "cursor_dir", (("CURSOR_CONFIG_DIR", ""),),
        Files(("mcp.json",), "hooks.json", ("rules/kindex.mdc",), _SHARED_SKILLS),
        Files((".cursor/mcp.json",), ".cursor/hooks.json", (".cursor/rules/kindex.mdc",), ".agents/skills"),
        (
            Hook("sessionStart", "prime"),
            Hook("beforeSubmitPrompt", "prompt-check"),
            Hook("preToolUse", "attention-hook", _CURSOR_TOOLS),
            Hook("postToolUse", "attention-hook", _CURSOR_TOOLS),
            Hook("preCompact", "compact-hook"),
            Hook("stop", "stop-guard"),
        ),
        # The variable is the folder that holds `.cursor`. For the user's own file, the client's roots tell the project.
        server_type="stdio", project_arguments=("--project-path", "${workspaceFolder}"),
        hook_layout="flat", hooks_version=1,
    ),
)  # fmt: skip
BY_NAME = {host.name: host for host in HOSTS}
