"""The two programs under test, each in an environment and a home folder of its own."""

import argparse
import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

PEER = "kindex[mcp]==0.49.0"
PROJECT = Path(__file__).resolve().parent.parent


@dataclass
class Run:
    seconds: float
    output: str


@dataclass
class Tool:
    environment: Path
    home: Path

    @property
    def variables(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("KIN_", "XDG_", "PYTHON"))}
        # The peer's hooks run whichever kin is on the PATH.
        kept["PATH"] = f"{self.environment / 'bin'}:{kept['PATH']}"
        # Keeps both programs from taking a checkout above the work folder for their project.
        return kept | {"HOME": str(self.home), "KIN_PROJECT_PATH": str(self.home), "KIN_NO_SCHEDULER_WRITES": "1"}

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        self.home.mkdir(parents=True, exist_ok=True)
        command = [self.environment / "bin" / "kin", *arguments]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.home, env=self.variables, text=True, **streams)

    def run(self, *arguments: str, given: str = "") -> Run:
        started = time.perf_counter()
        process = self.start(*arguments)
        output, errors = process.communicate(given)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"{process.args} exited with {process.returncode}: {errors}")
        return Run(seconds, output)

    def peak_megabytes(self, *arguments: str) -> float:
        """The resident memory of the command and its workers together, sampled while it runs."""
        peak = 0
        with self.start(*arguments) as process, contextlib.suppress(psutil.NoSuchProcess):
            watched = psutil.Process(process.pid)
            while process.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(member.memory_info().rss for member in (watched, *watched.children())))
                time.sleep(0.01)
        return peak / 2**20


def time_tool(name: str, calls: list[tuple[Tool, list[dict[str, str]]]]) -> list[list[float]]:
    """Start each program's MCP server, and call one tool on them in turn. Returns each one's times."""

    async def measure() -> list[list[float]]:
        async with contextlib.AsyncExitStack() as stack:
            quiet = stack.enter_context(open(os.devnull, "w"))  # noqa: SIM115
            clients = []
            for tool, _ in calls:
                command = str(tool.environment / "bin" / "kin-mcp")
                server = StdioServerParameters(command=command, cwd=tool.home, env=tool.variables)
                clients.append(await stack.enter_async_context(Client(stdio_client(server, errlog=quiet))))
            times: list[list[float]] = [[] for _ in calls]
            for turn in zip(*(arguments for _, arguments in calls), strict=True):
                for client, arguments, own in zip(clients, turn, times, strict=True):
                    started = time.perf_counter()
                    result = await client.call_tool(name, arguments)
                    own.append(time.perf_counter() - started)
                    assert not result.is_error, result
            return times

    return asyncio.run(measure())


def option_parser(description: str | None, *, with_notes: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--work", type=lambda path: Path(path).resolve(), default=f"{tempfile.gettempdir()}/kindex-bench"
    )
    parser.add_argument("--rounds", type=int, default=21)
    if with_notes:
        parser.add_argument("--data", type=Path, help="a folder with notes.tar.xz; without it, notes are generated")
        parser.add_argument("--sizes", type=int, nargs="+", default=[200, 10_000])
    return parser


def install_both(work: Path) -> tuple[Path, Path]:
    """Ours, and the peer's."""
    work.mkdir(parents=True, exist_ok=True)
    return install(work / "ours", f"{PROJECT}[all]"), install(work / "peer", PEER)


def install(environment: Path, requirement: str) -> Path:
    """pip compiles the bytecode. A path is installed again each time, so that it is today's code."""
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run(
        [environment / "bin" / "pip", "install", "--quiet", requirement], check=True, stderr=subprocess.DEVNULL
    )
    return environment
