"""The demo: a real gateway wired to the simulators, and one story told on a page or as a script."""
