"""Measurements of speed: `python -m benchmarks`. No test asserts on their figures."""
