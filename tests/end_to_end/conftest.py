from tests.support.claude import model

__all__ = ["model"]
