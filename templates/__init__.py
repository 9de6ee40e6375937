"""The wording of cards and notices, and the pages of the inbox."""
