"""The queue: listing, counting, exporting and forgetting requests."""
