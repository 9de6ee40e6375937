"""Reading many requests at once: pages, counts and statistics."""
