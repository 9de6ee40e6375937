"""Admission: an owner says whether a bot may stay in a chat that someone added it to."""
