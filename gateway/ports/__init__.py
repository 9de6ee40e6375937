"""What the core asks of adapters and hooks, and what it offers them."""
