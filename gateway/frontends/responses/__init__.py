"""The Responses API: a role's turns, for clients that speak OpenAI's format."""
