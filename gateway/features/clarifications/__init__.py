"""Clarifications: questions that the gateway words, and that people can turn off."""
