from tests.support.files import folder

__all__ = ["folder"]
