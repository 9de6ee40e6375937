"""The values that every part shares. Nothing here reads a file, a database or the network."""
