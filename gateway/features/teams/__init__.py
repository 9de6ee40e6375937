"""Keeping waiting requests in step with who is in the team."""
