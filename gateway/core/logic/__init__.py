"""Decisions about a request, as pure functions of stored facts, the config and `now`."""
