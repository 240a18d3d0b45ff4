"""The entry point of `kin-mcp`."""

import argparse
import contextlib

from kindex import __version__
from kindex.cli.binding import COMMON


def main() -> None:
    parser = argparse.ArgumentParser(prog="kin-mcp", description="Serve Kindex to an agent, over MCP on stdio.")
    parser.add_argument("--version", action="version", version=f"kin-mcp {__version__} (Kindex)")
    for parameter in COMMON:
        if parameter.name != "json":
            parser.add_argument(parameter.cli_label, help=parameter.spec.help)
    options = vars(parser.parse_args())

    from mcp_server.server import serve  # The SDK takes a second to load, which --help need not wait for.

    with contextlib.suppress(KeyboardInterrupt):
        serve(options)
