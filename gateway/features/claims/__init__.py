"""Claims: using an approval once, and saying how the work went."""
