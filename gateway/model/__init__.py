"""The nouns of Sayso. Plain values, with no input or output of their own."""
