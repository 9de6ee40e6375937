"""The Responses API: a role's turns, for clients of OpenAI's wire format.

This sits on top of turns. Neither they nor the core import it.
"""
