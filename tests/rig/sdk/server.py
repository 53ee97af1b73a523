"""A server on the official Python SDK, in both eras, on port 8931."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("erp", instructions="Tutarlar kuruştur.", log_level="ERROR")


@server.tool()
def greet(city: str) -> str:
    """Greets a city."""
    return f"Merhaba {city}"


@server.tool()
def rows() -> list[int]:
    return [1, 2]


@server.tool()
def fail() -> str:
    raise ValueError("Dönem kapalı")


@server.resource("erp://rates")
def rates() -> str:
    return "KDV %20"


@server.prompt()
def close() -> str:
    return "Ayı kapat"


server.run("streamable-http", host="127.0.0.1", port=8931)
