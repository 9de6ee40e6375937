"""What any part may use. Nothing here knows what becomes of a request."""
