"""Composing a request's card, for any surface to draw."""
