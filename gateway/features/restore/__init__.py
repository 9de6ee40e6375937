"""Making a database that was restored from a backup safe."""
