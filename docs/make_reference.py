"""Print docs/reference.md, from the declared operations."""

from kindex.cli.binding import COMMON, HOOK_FLAGS
from kindex.operations.catalog import ENTRIES, HOOKS, Entry
from kindex.operations.declaration import REQUIRED, Parameter, parameters_of

INTRODUCTION = """\
# Reference

`make docs` writes this page from the same declarations that the commands and tools come from.

Exit status is 0 for success, 1 for a refusal or a failed check, 2 for a mistake in the command line, and 3 for a
bug. Results go to standard output, and notices and errors to standard error. Lists are comma-separated, or the
flag is repeated. Every command takes these flags after its name:
"""


def row(parameter: Parameter, has_tool: bool) -> str:
    spec = parameter.spec
    text = parameter.help_with_choices
    if parameter.default is not REQUIRED and parameter.default:
        text += f" Default: {parameter.default}."
    text += " `-` reads standard input." * spec.stdin
    cells = ["" if spec.only == "mcp" else f"`{parameter.cli_label}`" + f" or `--{spec.also}`" * bool(spec.also)]
    cells += ["" if spec.only == "cli" else f"`{parameter.name}`"] * has_tool
    return f"| {' | '.join([*cells, text])} |"


def table(parameters: list[Parameter], has_tool: bool) -> str:
    heading = "| Command line | MCP | Meaning |\n|---|---|---|" if has_tool else "| Command line | Meaning |\n|---|---|"
    return "\n".join([heading, *(row(parameter, has_tool) for parameter in parameters)])


def section(entry: Entry) -> str:
    operation = entry.load()
    names = f"MCP: `{entry.tool}`. " * bool(entry.tool) + f"Python: `kindex.operations.{entry.place}`."
    parameters = parameters_of(operation.function) + HOOK_FLAGS * (entry.command in HOOKS)
    parts = [f"### kin {entry.command}", operation.help, names]
    return "\n\n".join(parts + [table(parameters, bool(entry.tool))] * bool(parameters))


def main() -> None:
    parts = [INTRODUCTION.rstrip(), table(COMMON, has_tool=False)]
    for heading in dict.fromkeys(entry.section for entry in ENTRIES):
        parts += [f"## {heading}", *(section(entry) for entry in ENTRIES if entry.section == heading)]
    print("\n\n".join(parts))


if __name__ == "__main__":
    main()
