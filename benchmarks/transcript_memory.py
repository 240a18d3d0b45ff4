"""Peak memory and processor time of ingesting one very large transcript, in the shapes that strain a reader.

python benchmarks/transcript_memory.py [--megabytes 500] [--kin PROGRAM]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from compression import zstd
from pathlib import Path

LIMIT_MEGABYTES = 200
SESSION = "0b9c1d2e-3f40-4a5b-8c6d-7e8f90a1b2c3"
CLAUDE, CODEX = f".claude/projects/-app/{SESSION}.jsonl", f".codex/sessions/2027/01/02/rollout-{SESSION}.jsonl.zst"
# The file, the bytes of tool output after each exchange, and the megabytes of the one huge line.
SHAPES = {
    "mostly tool output": (CLAUDE, 8000, 0),
    "with a line of 100 MB": (CLAUDE, 8000, 100),
    "nothing but talk": (CLAUDE, 0, 0),
    "Codex, .jsonl.zst": (CODEX, 8000, 100),
}
WORDS = "the a cache index port retry build test fails passes because when order queue worker lock file we it".split()  # noqa: SIM905


def line(is_claude: bool, number: int, role: str, text: str) -> str:
    if not is_claude:
        kind = {"user": "user_message", "assistant": "agent_message", "tool": "function_call_output"}[role]
        record = {"type": "event_msg", "payload": {"type": kind, "message": text}}
    else:
        block = {"type": "tool_result", "content": text} if role == "tool" else {"type": "text", "text": text}
        record = {"parentUuid": f"{number - 1:036}", "type": role.replace("tool", "user"), "cwd": "/app"}
        record |= {"message": {"content": [block]}, "uuid": f"{number:036}"}
    return json.dumps(record | {"timestamp": "2027-01-02T09:00:00Z"}, separators=(",", ":")) + "\n"


def pieces(is_claude: bool, output_bytes: int, huge_megabytes: int) -> Iterator[str]:
    chance = random.Random(1)
    sentences = [" ".join(chance.choices(WORDS, k=15)) + ". " for _ in range(1000)]
    output = 'print("a \\ b")\n' * 2**16
    for number in range(1, sys.maxsize, 3):
        yield line(is_claude, number, "user", chance.choice(sentences))
        yield line(is_claude, number + 1, "assistant", "".join(chance.choices(sentences, k=8)))
        if output_bytes:
            yield line(is_claude, number + 2, "tool", output[:output_bytes])
        if huge_megabytes and number == 301:
            start, end = line(is_claude, 0, "tool", "@").split("@")
            yield from (start, *[json.dumps(output)[1:-1][: 19 * 55_189]] * huge_megabytes, end)


def write(file: Path, megabytes: int, *shape: int) -> None:
    file.parent.mkdir(parents=True)
    size = 0
    with (zstd.open if file.suffix == ".zst" else open)(file, "wt") as stream:
        for piece in pieces(file.suffix != ".zst", *shape):
            size += stream.write(piece)
            if size >= megabytes * 2**20 and piece.endswith("\n"):
                return


def measure(command: list[str], home: str, outcome: str) -> tuple[float, float]:
    """The kernel's own count of the peak, in megabytes, and the processor's seconds."""
    variables = {key: value for key, value in os.environ.items() if key in ("PATH", "PYTHONPATH")} | {"HOME": home}
    with subprocess.Popen([*command, "--json"], cwd=home, env=variables, stdout=subprocess.PIPE) as process:
        [result] = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    if result[outcome] != 1 or result["skipped"]:
        raise SystemExit(f"The transcript was not {outcome}: {result}")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--kin", default=shutil.which("kin"))
    options = parser.parse_args()
    print("| Transcript | Peak memory | Processor | A repeat |\n|---|---|---|---|")
    peaks = []
    for name, (path, *shape) in SHAPES.items():
        with tempfile.TemporaryDirectory() as home:
            write(Path(home, path), options.megabytes, *shape)
            command = [options.kin, "ingest", "sessions" if path == CLAUDE else "codex-sessions"]
            (peak, seconds), (_, again) = measure(command, home, "added"), measure(command, home, "unchanged")
        print(f"| {options.megabytes} MB, {name} | {peak:.0f} MB | {seconds:.1f} s | {again:.2f} s |", flush=True)
        peaks.append(peak)
    return max(peaks) >= LIMIT_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
