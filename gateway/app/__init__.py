"""Wiring: the only package that knows the core, the adapters and the hooks all at once."""
