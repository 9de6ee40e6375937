"""The MCP server behind the demo's gate. It pays for whoever can reach it, and asks nobody."""

import sys
from pathlib import Path

from mcp.server import MCPServer


def serve(ledger: Path) -> None:
    server = MCPServer("payments")

    @server.tool()
    def refund(order: int, eur: int) -> str:
        """Pays a customer back."""
        entry = f"Refunded {eur} EUR for order {order}."
        with ledger.open("a") as file:
            print(entry, file=file)
        return entry

    server.run()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
