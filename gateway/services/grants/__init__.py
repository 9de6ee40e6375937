"""Grants: giving them, checking and spending them, and ending them."""
