"""A request's callback is told of its close, whatever it takes."""

from base64 import b64encode

import pytest
from standardwebhooks.webhooks import Webhook

from tests.support.outcomes import APPROVE
from tests.support.waiting import until

SECRET = "whsec_" + b64encode(b"a signing key for the tests only").decode()


@pytest.fixture
async def gateway(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": SECRET}}
    return await gateway.start()


def verified(call):
    return Webhook(SECRET).verify(call.body, call.headers)


async def test_every_kind_of_close_is_sent_signed_with_no_empty_field(gateway, receiver):
    await gateway.approve(await gateway.approval("No callback?"))
    approved = await gateway.approval("Café ☕?", callback="crm", tags=["billing"])
    await gateway.approve(approved)
    await gateway.cancel(await gateway.approval(callback="crm"))
    await gateway.approval(callback="crm", expiresInMs=1)

    bodies = {body["decision"]: body for body in map(verified, await receiver.received(3))}

    assert set(bodies) == {"approved", "closed", "expired"}
    expected = {
        "hitlId": approved["hitlId"],
        "kind": "approval",
        "response": APPROVE,
        "respondedBy": "ada",
        "askedBy": "key:ci",
        "tags": ["billing"],
    }
    assert expected.items() <= bodies["approved"].items()
    assert bodies["approved"]["payload"]["title"] == "Café ☕?"
    assert not {"response", "respondedBy", "tags", "producer", "agentId"} & set(bodies["expired"])


async def test_a_failing_callback_leaves_it_stuck_until_a_retry_succeeds(gateway, receiver):
    async def stuck_is(value):
        return (await gateway.read(row))["stuck"] is value

    receiver.statuses = [404]
    row = await gateway.approval(callback="crm")
    await gateway.approve(row)
    await until(lambda: stuck_is(True), "the request to be stuck")

    await gateway.stop()
    await gateway.start()

    await until(lambda: stuck_is(False), "the retry to succeed")
    first, second = receiver.calls
    assert verified(first) == verified(second)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
