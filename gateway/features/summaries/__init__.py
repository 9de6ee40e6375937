"""Summary cards: one asker's flood of cards for a chat is folded into one."""
