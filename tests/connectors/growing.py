"""A connector that gains a tool when asked, and says so. It will not start beside `down.txt`."""

import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("growing", log_level="WARNING")


@server.tool()
async def grow(ctx: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    await ctx.notify_tools_changed()
    return "grew"


if Path("down.txt").exists():
    sys.exit(1)
server.run()
