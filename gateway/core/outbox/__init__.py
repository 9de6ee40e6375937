"""Running the jobs in the outbox, and the chores that run on a timer."""
