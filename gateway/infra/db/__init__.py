"""The two databases, their schema, and the migrations."""
