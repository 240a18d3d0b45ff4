"""The commands that set up one part of one host. Every `kin` loads this, so it imports nothing."""

# Each command's host and part. The odd names are kindex 0.49's.
PART_COMMANDS = {
    "setup-claude-mcp": ("claude", "server"),
    "setup-hooks": ("claude", "hooks"),
    "setup-claude-md": ("claude", "instructions"),
    "setup-codex-mcp": ("codex", "server"),
    "setup-codex-hooks": ("codex", "hooks"),
    "setup-agents-md": ("codex", "instructions"),
    "setup-gemini-mcp": ("gemini", "server"),
    "setup-gemini-hooks": ("gemini", "hooks"),
    "setup-gemini-md": ("gemini", "instructions"),
    "setup-antigravity-mcp": ("antigravity", "server"),
    "setup-antigravity-hooks": ("antigravity", "hooks"),
    "setup-antigravity-md": ("antigravity", "instructions"),
    "setup-opencode-mcp": ("opencode", "server"),
    "setup-opencode-hooks": ("opencode", "hooks"),
    "setup-cursor-mcp": ("cursor", "server"),
    "setup-cursor-hooks": ("cursor", "hooks"),
    "setup-cursor-rules": ("cursor", "instructions"),
}
