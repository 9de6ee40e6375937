"""Hooks and callbacks: telling the operator's programs what became of a request."""
