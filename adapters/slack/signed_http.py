"""Updates that Slack posts to the gateway."""

from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from gateway.ports.surface import Acknowledgement, Inbound

BAD_SIGNATURE = "The signature is wrong or too old. Check signingSecret and this machine's clock."


async def receive_signed(app: AsyncApp, secret: str, inbound: Inbound) -> Acknowledgement:
    # Checked here, because Bolt would parse the body first, and log it if the check failed.
    if not SignatureVerifier(secret).is_valid_request(inbound.body, inbound.headers):
        return Acknowledgement(401, BAD_SIGNATURE)
    try:
        request = AsyncBoltRequest(body=inbound.body.decode(), headers={**inbound.headers})
    except (ValueError, AttributeError):
        return Acknowledgement(400, "The body is not an event, an interaction or a command.")
    response = await app.async_dispatch(request)
    return Acknowledgement(response.status, response.body, response.headers["content-type"][0])
