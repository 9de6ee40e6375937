from tests.support.files import folder
from tests.support.hooks import receiver

__all__ = ["folder", "receiver"]
