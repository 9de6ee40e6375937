"""The `sayso` command."""

from sayso.cli.program import main

__all__ = ["main"]
