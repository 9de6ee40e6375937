"""What runs in the background: the outbox, its handlers, and the sweep."""
