"""Finding and reading `config.yaml`."""

from gateway.config.loading import load_config
from gateway.config.locations import find_config

__all__ = ["find_config", "load_config"]
