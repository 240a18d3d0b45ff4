"""The entry point of `kin-mcp`."""

import argparse
import contextlib
import os

from kindex import __version__
from kindex.cli.binding import COMMON


def main() -> None:
    parser = argparse.ArgumentParser(prog="kin-mcp", description="Serve Kindex to an agent, over MCP on stdio.")
    parser.add_argument("--version", action="version", version=f"kin-mcp {__version__} (Kindex)")
    for parameter in COMMON:
        if parameter.name != "json":
            parser.add_argument(parameter.cli_label, help=parameter.spec.help)
    parser.add_argument(
        "--tools", choices=("default", "all"), default="default", help="List the everyday tools, or all of them."
    )
    parser.add_argument(
        "--reply-bytes", type=int, metavar="N", help="Cut a reply at this size, from 2000. Default: 10000."
    )
    options = vars(parser.parse_args())
    lists_everything, reply_bytes = options.pop("tools") == "all", options.pop("reply_bytes")

    from mcp_server.server import serve  # The SDK takes a second to load, which --help need not wait for.
    from mcp_server.tools import REPLY_BYTES, Lasting

    with contextlib.suppress(KeyboardInterrupt):
        serve(Lasting(options, max(reply_bytes or REPLY_BYTES, 2000)), lists_everything)
    # A thread may still be indexing for a client that has gone.
    os._exit(0)
