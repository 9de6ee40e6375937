"""Strict local stand-ins for the chat platforms, for tests and demos."""
