"""The server's commands. Each module imports what is slow only when it runs."""
