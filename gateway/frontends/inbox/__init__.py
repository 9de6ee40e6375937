"""The web inbox: pages over the same services as the API. It holds no rule of its own."""
