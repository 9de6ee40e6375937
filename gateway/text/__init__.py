"""Making other people's text safe to store and to show."""
