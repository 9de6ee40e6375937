"""Slack's calls to an app's request URL."""

import hashlib
import hmac
import json
import time
from urllib.parse import urlencode

import aiohttp

from adapters.simulators.slack.protocol import Json

FORM = "application/x-www-form-urlencoded"


def signature_headers(secret: str, body: bytes, timestamp: int | None = None) -> dict[str, str]:
    stamp = str(int(time.time()) if timestamp is None else timestamp)
    digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


def encode(kind: str, payload: Json) -> tuple[bytes, str]:
    """The body and its content type."""
    if kind == "events_api":
        return json.dumps(payload).encode(), "application/json"
    form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
    return urlencode(form).encode(), FORM


async def send_signed(url: str, secret: str, kind: str, payload: Json, retry: int) -> Json | None:
    """Return the ack's payload, or None if the app did not acknowledge."""
    body, content_type = encode(kind, payload)
    headers = {"Content-Type": content_type, **signature_headers(secret, body)}
    if retry:
        headers["X-Slack-Retry-Num"] = str(retry)
    try:
        async with aiohttp.request("POST", url, data=body, headers=headers) as response:
            text = await response.text()
    except aiohttp.ClientError:
        return None
    if response.status != 200:
        return None
    if response.content_type == "application/json":
        return dict(json.loads(text))
    return {"text": text} if text else {}
