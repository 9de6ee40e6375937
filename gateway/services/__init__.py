"""The use cases, each one transaction. Every surface is a thin caller of these."""
