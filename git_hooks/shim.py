"""The shell text that git runs. It has to work with a bare PATH, and when kin is gone."""

import re
import shlex

HOOKS = (
    "pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "pre-push", "post-merge", "post-rewrite",
)  # fmt: skip
READS_INPUT = ("pre-push", "post-rewrite")
# Tells a verdict from a kin that could not run: Python exits with 1 for that too.
REFUSED = 10
PROGRAM_KEY = "kindex.program"
KEPT_SUFFIX = ".before-kindex"

_BEGIN, _END = "# >>> kindex: `kin git-hook uninstall` removes this\n", "# <<< kindex\n"
_BLOCK = re.compile(rf"\n?{re.escape(_BEGIN)}.*?{re.escape(_END)}".encode(), re.DOTALL)
_WHOLE = "# Written by `kin git-hook install`. `kin git-hook uninstall` puts back what was here.\n"
_OWN_LINES = "# Lines that you add below this one are kept.\n"

# Hooks tell what to do from their own name, and find their helpers beside it. So the earlier one runs under its old
# name, in a folder of links that stands beside this one. What it creates there is moved over.
_RUN_THE_EARLIER_HOOK = """\
hooks=$(cd "$(dirname "$0")" && pwd -P) kept={kept}
if [ -x "$hooks/$kept" ]; then
    earlier=$hooks/$kept
    if mirror=$(mktemp -d "$hooks.XXXXXX" 2>/dev/null); then
        earlier=$mirror/${{kept%{suffix}}}
        tidy() {{
            rm -f "$earlier" "$mirror/.gitignore"
            for entry in "$mirror"/* "$mirror"/.[!.]*; do
                [ -L "$entry" ] || [ ! -e "$entry" ] || mv "$entry" "$hooks/"
            done
            rm -rf "$mirror"
        }}
        trap tidy EXIT
        trap 'exit 130' HUP INT TERM
        ln -s "$hooks"/* "$hooks"/.[!.]* "$mirror/"
        rm -f "$earlier" "$mirror/.gitignore" "$mirror/.[!.]*"
        echo '*' >"$mirror/.gitignore"
        cp -pP "$hooks/$kept" "$earlier"
    fi
    {feed}"$earlier" "$@" || exit
fi
"""
_RUN_KIN = """\
kin={program}; [ -x "$kin" ] || kin=kin
kin_status=0; {feed}"$kin" git-hook run --project-path . -- {hook} "$@" || kin_status=$?
[ $kin_status != {refused} ] || exit 1
[ $kin_status = 0 ] || echo "WARNING: kin is missing or broken, so the work policy was NOT CHECKED ({hook})." \\
    "Install kin again, or remove this hook." >&2
"""


def _parts(hook: str, program: str | None) -> tuple[str, str, str]:
    """The lines that save the input, the start of a command that gets it, and the lines that run kin.

    Without `program`, git's config names it: a file that may be committed holds no path of one machine.
    """
    save, feed = "", ""
    if hook in READS_INPUT:
        save, feed = "kin_input=$(cat)\n", """{ [ -z "$kin_input" ] || printf '%s\\n' "$kin_input"; } | """
    named = shlex.quote(program) if program else f"$(git config {PROGRAM_KEY} || true)"
    return save, feed, _RUN_KIN.format(program=named, feed=feed, hook=hook, refused=REFUSED)


def whole_hook(hook: str, program: str | None, kept: str = "") -> bytes:
    """`kept` is the name that the hook which was there has now."""
    save, feed, run = _parts(hook, program)
    earlier = _RUN_THE_EARLIER_HOOK.format(kept=kept, feed=feed, suffix=KEPT_SUFFIX) if kept else ""
    return f"#!/bin/sh\n{_WHOLE}{save}{earlier}{run}{_OWN_LINES}".encode()


def is_whole_hook(data: bytes) -> bool:
    return _WHOLE.encode() in data


def added_lines(data: bytes) -> bytes:
    """What someone appended to a whole hook."""
    return data.partition(_OWN_LINES.encode())[2]


def kept_name(data: bytes) -> str:
    found = re.search(rb" kept=([\w.-]+)\n", data)
    return found[1].decode() if found else ""


def with_block(data: bytes, hook: str) -> bytes:
    """For a manager's shell script. It goes first, where no `exit 0` comes before it."""
    save, _, run = _parts(hook, None)
    give_back = '[ -z "$kin_input" ] || exec <<KIN_INPUT\n$kin_input\nKIN_INPUT\n' * bool(save)
    data = without_block(data)
    # husky 8's first lines run the script again, with its own set-up.
    opening = re.match(rb"(#![^\n]*\n)?(\s*\. [^\n]*husky\.sh[^\n]*\n)?", data)
    at = opening.end() if opening else 0
    return data[:at] + f"\n{_BEGIN}{save}{run}{give_back}{_END}".encode() + data[at:]


def has_block(data: bytes) -> bool:
    return _BLOCK.search(data) is not None


def without_block(data: bytes) -> bytes:
    return _BLOCK.sub(b"", data)
