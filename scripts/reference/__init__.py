"""Writes the tables of config keys, commands and routes in docs/reference from the code."""
