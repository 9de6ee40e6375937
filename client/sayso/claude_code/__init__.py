"""Supervising Claude Code: its hook, its settings, and the cards for its tool calls."""
