"""Agents and sub-agents, and letting a parent answer first."""
