"""Secrets: asking a person for one, keeping it encrypted, and handing it out."""
