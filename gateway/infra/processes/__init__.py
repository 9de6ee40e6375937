"""Running the commands of hooks and roles."""
