"""Turns: runs of a role that end when they ask a person, and resume with the answer.

Conversations, the Responses API and hooks each open sessions, and queue turns in them.
"""
