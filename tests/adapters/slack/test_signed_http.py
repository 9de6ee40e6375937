"""HTTP mode: only what Slack signed lately is believed."""

import json
import time

import pytest

from adapters.simulators.slack.signed_http import encode, signature_headers


@pytest.fixture
async def gateway(http_slack, new_gateway):
    return await new_gateway(http_slack).start()


async def post(gateway, body, content_type, secret, timestamp=None):
    headers = signature_headers(secret, body, timestamp) if secret else {}
    headers["Content-Type"] = content_type
    return await gateway.http.post("/slack/sl", content=body, headers=headers)


async def open_card(gateway, slack):
    row = await gateway.approval()
    await gateway.delivery(row, "delivered")
    return row, await slack.card("Deploy v2?")


def approval_by_ada(slack, card):
    press = {
        "type": "block_actions",
        "user": {"id": slack.users["ada"]},
        "team": None,
        "container": {"type": "message", "channel_id": card.chat, "message_ts": card.id},
        "actions": [{"action_id": "a", "value": card.button("Approve"), "action_ts": "1.2"}],
    }
    return encode("interactive", press)


async def test_a_press_counts_only_with_a_good_fresh_signature(http_slack, gateway):
    row, card = await open_card(gateway, http_slack)
    press = approval_by_ada(http_slack, card)
    secret, now = http_slack.sim.workspace.signing_secret, int(time.time())

    for signing in [(None,), ("another-secret",), (secret, now - 600), (secret, now + 600)]:
        assert (await post(gateway, *press, *signing)).status_code == 401
    assert (await gateway.read(row))["requestStatus"] == "pending"

    assert (await post(gateway, *press, secret)).status_code == 200
    assert (await gateway.read(row))["outcome"]["verdict"] == "approved"


async def test_a_bot_in_socket_mode_takes_nothing_over_http(slack, new_gateway):
    secret = slack.sim.workspace.signing_secret
    gateway = new_gateway(slack)
    gateway.config["bots"][0]["signingSecret"] = secret
    await gateway.start()
    row, card = await open_card(gateway, slack)

    response = await post(gateway, *approval_by_ada(slack, card), secret)

    assert response.status_code == 404
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_slack_can_verify_the_request_url(http_slack, gateway):
    body = json.dumps({"type": "url_verification", "challenge": "echo me"}).encode()

    response = await post(
        gateway, body, "application/json", http_slack.sim.workspace.signing_secret
    )

    assert response.json() == {"challenge": "echo me"}


async def test_a_malformed_body_is_a_client_error(http_slack, gateway):
    secret = http_slack.sim.workspace.signing_secret

    assert (await post(gateway, b"\xff", "application/json", "another-secret")).status_code == 401
    for body in (b"{", b"[]"):
        assert (await post(gateway, body, "application/json", secret)).status_code == 400


async def test_a_reply_is_stored_by_its_ack_even_with_the_web_api_down(http_slack, gateway):
    row, card = await open_card(gateway, http_slack)
    http_slack.outage(True)

    await http_slack.reply(card, "Not today", by="ada")
    await http_slack.settled()

    assert (await gateway.read(row))["outcome"]["quote"] == "Not today"
