"""What people do in chats: presses, replies and commands. Adapters hand them to `desk.py`."""
