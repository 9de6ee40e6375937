"""The program itself: the only package that knows the core, the adapters and the hooks at once."""
