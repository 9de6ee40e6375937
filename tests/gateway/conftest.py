from tests.support.files import folder
from tests.support.hooks import receiver
from tests.support.inbox import visit

__all__ = ["folder", "receiver", "visit"]
