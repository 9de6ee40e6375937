import pytest

from tests.support.gates import bank

__all__ = ["bank"]


@pytest.fixture
async def gated(bank, new_gateway):
    """A running gateway with the bank behind its gate."""
    return await bank.put_behind(new_gateway()).start()
