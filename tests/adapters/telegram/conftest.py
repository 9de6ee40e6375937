import pytest
from telegram import Bot
from telegram.request import HTTPXRequest


@pytest.fixture
async def client(telegram):
    """The real library with nothing of ours in between, signed in as the driver's bot."""
    request = HTTPXRequest(httpx_kwargs={"trust_env": False, "verify": False})
    base_url = f"{telegram.sim.url}/bot"
    async with Bot(telegram.token, base_url, request=request, get_updates_request=request) as bot:
        yield bot


@pytest.fixture
def group(telegram):
    return telegram.groups[telegram.hitl_chat]


@pytest.fixture
def ada(telegram):
    return telegram.people["ada"]


@pytest.fixture
async def running(telegram, new_gateway):
    """A gateway whose one bot polls the simulator."""
    return await new_gateway(telegram).start()
