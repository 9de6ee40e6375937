import pytest


@pytest.fixture
async def gateway(chat, new_gateway):
    """A running gateway with one bot, on each platform in turn."""
    return await new_gateway(chat).start()
