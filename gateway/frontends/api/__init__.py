"""The HTTP API. A feature's own routes are in its `api.py`."""
