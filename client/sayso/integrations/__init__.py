"""Sayso inside agent frameworks. Each framework is imported by its own module alone."""
