"""The keys with which the gateway signs, and their rotation."""
