"""Receipts: a signed statement of each claimed approval, which anyone can check offline."""
