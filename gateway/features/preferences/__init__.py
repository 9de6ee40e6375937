"""Preferences: what each person sets for themselves, such as being away."""
