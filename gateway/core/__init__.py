"""A request from opening to closing. The core imports no feature."""
