"""Grants: allowing a capability, or the same approval, for a time."""
