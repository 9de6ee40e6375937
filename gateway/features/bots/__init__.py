"""Keeping cards alive when the config's bots change."""
