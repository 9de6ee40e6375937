"""A record of every request that shows tampering."""
