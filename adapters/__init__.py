"""One folder per chat platform. Adapters translate; they decide and store nothing."""
