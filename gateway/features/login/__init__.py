"""Logging in to the inbox, with one-time links and the sessions that they start."""
