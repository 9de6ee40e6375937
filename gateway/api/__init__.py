"""The HTTP API: thin callers of the services."""
