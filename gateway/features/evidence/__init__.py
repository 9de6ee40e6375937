"""What a card offers to decide on: both ends of a long text, files and links."""
