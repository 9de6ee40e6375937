"""Monitoring: health, metrics, and what has failed."""
