"""Text for people to read: our own wording, and making other people's safe to store and show."""
