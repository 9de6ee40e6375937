"""Revisions: replacing a request with a newer version."""
