"""What people do in chats: presses, replies and commands."""
