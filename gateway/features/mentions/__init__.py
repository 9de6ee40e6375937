"""Naming, on a card or reminder in a group, the people whose answer it waits for."""
