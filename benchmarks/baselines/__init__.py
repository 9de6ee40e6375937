"""What Sayso is measured against: servers that take the same three calls, and do nothing else."""
