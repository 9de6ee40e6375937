"""Checking a receipt with no gateway. The gateway makes its signatures and digests here too."""
