"""`verdict mcp`."""

from importlib.util import find_spec

import click

from inspect_verdict.base import VerdictError


@click.command()
@click.option("--root", default=".", metavar="DIR", help="The only folder that can be read. Default: here.")
def mcp(root: str) -> None:
    """Serve read-only tools to an agent, over MCP on stdio.

    \b
    Example:
      verdict mcp --root path/to/project
    """
    if find_spec("mcp") is None or find_spec("mcp.server.mcpserver") is None:
        raise VerdictError("`verdict mcp` needs version 2 of the MCP SDK. Install it with: pip install 'mcp>=2.4,<3'")
    from inspect_verdict.server import Root, build_server

    build_server(Root(root)).run("stdio")
