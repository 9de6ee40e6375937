"""The simulator delivers to a plain Bolt app as Slack would."""

import pytest
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from tests.support.waiting import until


@pytest.fixture
def app(slack, client):
    secret = slack.sim.workspace.signing_secret
    return AsyncApp(client=client, signing_secret=secret, process_before_response=True)


@pytest.fixture
async def socket(slack, app):
    handler = AsyncSocketModeHandler(app, slack.sim.workspace.app_token)
    handler.client.proxy = None
    yield handler
    await handler.close_async()


@pytest.fixture
async def request_url(slack, app):
    async with TestServer(app.web_app()) as server:
        slack.sim.dispatcher.request_url = str(server.make_url("/slack/events"))
        yield


async def test_an_event_written_while_no_socket_is_open_never_arrives(slack, app, socket):
    heard = []

    @app.event("message")
    async def hear(event):
        heard.append(event["text"])

    slack.people["ada"].say(slack.team_chat, "too early")
    await slack.settled()
    await socket.connect_async()
    await until(lambda: slack.sim.sockets.connections)
    slack.people["ada"].say(slack.team_chat, "in time")
    await slack.settled()

    assert heard == ["in time"]


async def test_a_failed_event_is_tried_again_but_a_command_is_not(slack, app, request_url):
    attempts = []

    @app.event("app_home_opened")
    @app.command("/sayso")
    async def fail(request):
        attempts.append(request.headers.get("x-slack-retry-num", ["first"])[0])
        raise RuntimeError("not stored")

    slack.people["ada"].open_home()
    await slack.settled()
    acknowledged = await slack.people["ada"].slash(slack.team_chat, "/sayso")

    assert not acknowledged
    assert attempts == ["first", "1", "2", "3", "first"]
