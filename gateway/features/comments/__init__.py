"""Talking about a request without closing it: comments, questions to the asker and its answers."""
