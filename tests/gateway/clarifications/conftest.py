from tests.support.files import folder
from tests.support.inbox import visit

__all__ = ["folder", "visit"]
