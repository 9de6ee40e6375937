"""Finding and reading `config.yaml`."""
