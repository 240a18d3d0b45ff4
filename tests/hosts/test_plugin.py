"""OpenCode's plugin under node, with a stand-in for the host."""

import json
import shutil
from pathlib import Path

import pytest

from support import replace_in

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs node")

ANSWERS = """
printf '%s\\t%s\\n' "$1" "$(cat)" >>"$HOME/calls"
case $1 in
prime) echo '{"context": "Briefing"}' ;;
prompt-check) echo '{"context": "Hint"}' ;;
attention-hook) echo '{"hold": "Read this first"}' ;;
*) echo {} ;;
esac
"""
FAILURES = """
case $1 in
prime) echo Traceback; exit 1 ;;
prompt-check) echo null ;;
attention-hook) exec sleep 600 ;;
*) rm "$0" ;;
esac
"""


def play(home, version, project=None, prompt="Why $(this)?", path="a.py"):
    plugin = home.write("plugin.mjs", (home.root / ".config/opencode/plugins/kindex.js").read_bytes())
    host = Path(__file__).with_name("opencode_host.mjs")
    return json.loads(home.process("node", host, plugin, version, (project or home).root, prompt, path).out)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_session_is_primed_hinted_and_held(home, install_at, version):
    install_at("it's $& here", ANSWERS)
    home.kin("setup-opencode-hooks")
    seen = play(home, version)
    assert seen == {"held": "Read this first", "system": ["Briefing", "Hint"], "afterCompaction": ["Briefing"]}
    calls = [line.split("\t") for line in (home.root / "calls").read_text().splitlines()]
    session = {"session_id": f"session-{version}", "cwd": str(home.root)}
    assert [(command, json.loads(payload)) for command, payload in calls] == [
        ("prime", session | {"source": "startup"}),
        ("prompt-check", session | {"prompt": "Why $(this)?"}),
        ("attention-hook", session | {"tool_name": "edit", "tool_input": {"filePath": "a.py"}}),
        ("compact-hook", session),
        ("prime", session | {"source": "compact"}),
        ("stop-guard", session | {"last_assistant_message": "Done."}),
    ]


def test_with_the_real_kin(home, shop):
    home.kin("setup-opencode-hooks")
    seen = play(home, "v2", shop, "Go on.", "src/orders.py")
    assert "Never drop a column" in seen["system"][0] and "Orders are kept" in seen["system"][-1]
    assert "Never drop a column" in seen["afterCompaction"][0]


def test_a_kin_that_crashes_hangs_or_is_gone_stops_nothing(home, install_at):
    install_at("bin", FAILURES)
    home.kin("setup-opencode-hooks")
    replace_in(home.root / ".config/opencode/plugins/kindex.js", '"seconds": 5, "tools"', '"seconds": 0.1, "tools"')
    assert play(home, "v1") == {"held": "", "system": [], "afterCompaction": []}
