"""Listening to a gateway's event stream."""

import json
from contextlib import asynccontextmanager

from tests.support.gateway import token_of


@asynccontextmanager
async def listening(gateway, by="ada", after=None):
    """Gives the events, each a dict of its fields, with `data` parsed."""
    headers = {"Authorization": f"Bearer {by['token'] if isinstance(by, dict) else token_of(by)}"}
    if after is not None:
        headers["Last-Event-ID"] = after
    async with gateway.http.stream("GET", "/v1/events", headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield _events(response)


async def _events(response):
    fields = {}
    async for line in response.aiter_lines():
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            yield {**fields, "data": json.loads(fields.pop("data"))}
