"""The SQL of the core's tables."""
