"""Turns: runs of a role that end when they ask, and resume with the answer.

This sits on top of the core, which never imports it.
"""
