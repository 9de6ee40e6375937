import pytest
from slack_sdk.web.async_client import AsyncWebClient


@pytest.fixture
def client(slack):
    """The real SDK, with the bot's token."""
    client = AsyncWebClient(slack.token, slack.sim.api_url, retry_handlers=[])
    client.proxy = None
    return client


@pytest.fixture
async def gateway(slack, new_gateway):
    """A running gateway with a Slack bot in Socket Mode."""
    return await new_gateway(slack).start()


@pytest.fixture
async def http_slack(new_chat):
    return await new_chat("slack", "http")


@pytest.fixture(params=["socket", "http"])
async def either_slack(request, new_chat):
    return await new_chat("slack", request.param)
