"""One module for each command: its `SUMMARY`, `configure` and `run`."""
