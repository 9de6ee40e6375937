"""People talking with a bot's role in a chat. It sits on top of turns."""
