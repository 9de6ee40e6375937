"""What `sayso route` and `sayso rules` do. They prepare requests, and store and send nothing."""
