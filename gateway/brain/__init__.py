"""Reading the brain directory: its manifest, capability policy, roles and template overrides."""
