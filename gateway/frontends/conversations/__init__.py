"""Conversations: people talk with a bot's role in a chat, and each message becomes a turn."""
