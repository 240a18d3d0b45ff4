"""Time the hooks in turn with kindex 0.49.0's, as Claude Code runs them. Prints a Markdown table."""

import json
import shutil
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

import corpus
from speed import load_peer
from tools import Tool, install_both, option_parser


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the prompts")
    parser.add_argument("--reuse-peer", action="store_true", help="keep the peer's last import")
    options = parser.parse_args()
    environments = install_both(options.work)
    source = corpus.all_notes(options.data, options.work, max(options.sizes))
    print("| Notes | Hook | Kindex | kindex 0.49 | Ratio |\n|---:|---|---:|---:|---:|")
    for size in options.sizes:
        folder = options.work / f"run-{source.name}-{size}"
        ours, peer = (Tool(environment, folder / environment.name) for environment in environments)
        for old in (vault := folder / "vault", ours.home):
            shutil.rmtree(old, ignore_errors=True)
        notes = corpus.copy_sample(source, vault, size)
        load_peer(peer, vault, options.reuse_peer)
        ours.run("init", "--vault", str(vault))
        prompts = [
            f"Please look into {it} and fix it" for it in corpus.queries(notes, options.rounds + 1, options.seed)
        ]
        for tool in (ours, peer):
            start_a_branch(tool, is_ours=tool is ours)
        for name, arguments, payload in hooks(prompts):
            pairs = [
                [timed(tool, arguments, payload(turn), turn) for tool in (ours, peer)] for turn in range(len(prompts))
            ]
            own, other = (statistics.median(times[1:]) for times in zip(*pairs, strict=True))
            print(
                f"| {size:,} | {name} | {own * 1000:,.0f} ms | {other * 1000:,.0f} ms | {own / other:.2f} |", flush=True
            )


def hooks(prompts: list[str]) -> list[tuple[str, list[str], Callable[[int], dict]]]:
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/part1/a.py", "old_string": "", "new_string": "b = 2"}}
    command = {"tool_name": "Bash", "tool_input": {"command": "pytest -q && git push origin work"}}
    return [
        ("`prime`", ["prime", "--for", "hook"], lambda _: {"source": "startup"}),
        ("`prompt-check`", ["prompt-check", "--adapter", "claude"], lambda turn: {"prompt": prompts[turn]}),
        ("`attention-hook`, an edit", ["attention-hook", "--event", "PreToolUse"], lambda _: edit),
        ("`attention-hook`, a command", ["attention-hook", "--event", "PreToolUse"], lambda _: command),
        ("`stop-guard`", ["stop-guard"], lambda turn: {"last_assistant_message": prompts[turn]}),
    ]


def timed(tool: Tool, arguments: list[str], payload: dict, turn: int) -> float:
    """Each round is a new session, so that nothing has been told yet."""
    given = json.dumps({"session_id": f"round-{turn}", "cwd": str(tool.home), **payload})
    return tool.run(*arguments, given=given).seconds


def start_a_branch(tool: Tool, is_ours: bool) -> None:
    """Ten constraints, ten tasks and a tag, and a branch that has changed ten files."""

    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=tool.home, check=True, capture_output=True)

    git("init", "-b", "main")
    (tool.home / ".gitignore").write_text(".*\n!.kin\n")
    if is_ours:
        tool.run("init")
    for number in range(10):
        paths = ["--paths", f"src/part{number}/**"] * is_ours
        tool.run("add", f"Part {number} never calls part {number + 1}", "--type", "constraint", *paths)
        tool.run("task", "add", f"Split part {number} in two")
    tool.run("tag", "start", "splitting", "--focus", "the parts")
    git("add", "-A")
    git("commit", "--allow-empty", "-m", "Start")
    git("switch", "-c", "work")
    for number in range(10):
        (file := Path(tool.home, f"src/part{number}/a.py")).parent.mkdir(parents=True)
        file.write_text("a = 1\n")
    git("add", "-A")
    git("commit", "-m", "Work")
    tool.run("status")


if __name__ == "__main__":
    main()
