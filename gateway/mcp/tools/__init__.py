"""The tools, each a thin caller of the service behind its route."""
