"""Groups whose members are those of a chat platform's user group."""
