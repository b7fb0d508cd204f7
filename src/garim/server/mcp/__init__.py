"""The MCP gateway: `garim mcp` and `/mcp`."""

from garim.server.mcp.http import part
from garim.server.mcp.stdio import serve_stdio

__all__ = ["part", "serve_stdio"]
