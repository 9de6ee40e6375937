from tests.support.inbox import visit

__all__ = ["visit"]
