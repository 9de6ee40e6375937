"""The use cases that cross features. Each is a list of named steps."""
