"""Reading the brain directory: its manifest, roles and template overrides."""
