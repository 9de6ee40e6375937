"""What every HTTP route is built from."""
