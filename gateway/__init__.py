"""Sayso's server. docs/architecture.md says what each folder holds."""
