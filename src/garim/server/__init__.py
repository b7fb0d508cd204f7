"""`garim serve`: the proxy, the MCP gateway and the console. It translates, and calls the gate."""
