"""`garim mcp`."""

from garim.cli.options import Config, Conversation, User, open_session
lazy from garim.server.mcp import serve_stdio


def mcp(config: Config = None, user: User = None, conversation: Conversation = None) -> None:
    """Serve the SQL, report and connector tools to an MCP client on standard input and output."""
    with open_session(config, user, conversation, needs_policy=True) as session:
        serve_stdio(session)
