"""The two programs under test, each in an environment and a home folder of its own."""

import asyncio
import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

PEER = "kindex[mcp]==0.49.0"
PROJECT = Path(__file__).resolve().parent.parent


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str


@dataclass
class Tool:
    environment: Path
    home: Path

    @property
    def variables(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("KIN_", "XDG_", "PYTHON"))}
        # Keeps both programs from taking a checkout above the work folder for their project.
        return kept | {"HOME": str(self.home), "KIN_PROJECT_PATH": str(self.home), "KIN_NO_SCHEDULER_WRITES": "1"}

    def run(self, *arguments: str, allowed: tuple[int, ...] = (0,)) -> Run:
        self.home.mkdir(parents=True, exist_ok=True)
        command = [str(self.environment / "bin" / "kin"), *arguments]
        started = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=self.home,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            assert process.stdout is not None
            output = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        if process.returncode not in allowed:
            raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
        return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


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


def install(environment: Path, requirement: str) -> Path:
    """pip compiles the bytecode. A path is installed again each time, so that it is today's code."""
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run(
        [environment / "bin" / "pip", "install", "--quiet", requirement], check=True, stderr=subprocess.DEVNULL
    )
    return environment
