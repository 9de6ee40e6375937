"""Measurements of speed. They are run by hand, and are never tests."""
